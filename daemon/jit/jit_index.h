#pragma once

#include "daemon/jit/jit_log.h"
#include "libutil++/base/range_map.h"

#include <span>

namespace op {

/// What is at each address of a process's JIT code, as far as its jit_log has been read. To stay small, it
/// joins neighbouring functions into a forgotten range, which knows only where in the log to find them again.
/// An address that it has once covered stays covered.
class jit_index {
public:
    enum class state : u8 {
        function,
        dead, ///< what was here has moved, or has been overwritten in part
        forgotten,
    };
    /// The stretch of the log that tells what is in a range.
    struct log_span {
        log_position first{UINT64_MAX}; ///< no function that lives there is announced before it
        log_position last;              ///< no record after it concerns the range

        bool is_empty() const { return first > last; }
        void widen(const log_span& other);
    };
    struct entry {
        state what = state::dead;
        bool is_first = false; ///< no other function has been at any of its addresses
        log_span span;
        u64 unsure_until = 0; ///< earlier samples may be of the code that it replaced
        jit_function function;
    };
    using range = range_map<entry>::range;

    const range* find(u64 address) const { return ranges_.find(address); }
    /// Calls `visit(range)` for each range that overlaps [start, end), in ascending order.
    template <typename Visit>
    void overlapping(u64 start, u64 end, Visit visit) const
    {
        ranges_.overlapping(start, end, visit);
    }
    size_t size() const { return ranges_.size(); }

    /// `announced` is the position of the record that puts it there, which was written by `written_at`.
    /// Returns whether it is the first at its addresses.
    bool add(const jit_function& function, log_position announced, u64 written_at);
    /// `moved` has the new start, the size and the position of the move's record.
    void move(u64 from, const jit_function& moved, u64 written_at);
    /// Any function may have been replaced unseen.
    void lose_all();

    /// Shrinks to `most` ranges. It spares the functions at the sorted `wanted` addresses, then those near
    /// them, and then those that would take the most reading to find again.
    void forget_down_to(size_t most, std::span<const u64> wanted);
    /// Settles a forgotten address. `found` is the last function there in its range's span, unless a later
    /// record of that span has overlapped it.
    void restore(u64 address, const jit_function* found);

private:
    void clear_for(u64 start, u64 end, log_position cause);
    void bury(u64 start, u64 size, log_position cause);

    range_map<entry> ranges_;
};

/// Whether samples can fall in that many bytes of code. Anything else is no function.
bool is_possible_jit_code(u64 start, u64 size);

} // namespace op
