#pragma once

#include "daemon/jit/jit_budget.h"
#include "daemon/jit/jit_search.h"
#include "daemon/jit/jit_trouble.h"

namespace op {

/// What is left of a file call's work, and what it has met.
struct jit_effort {
    static constexpr u64 bytes_in_a_unit = 256;

    u64 left = 0; ///< in the units of jit_limits::work_of_a_call
    std::set<jit_trouble> troubles;
    std::string problem; ///< why a file could not be read to its end

    bool is_spent() const { return left == 0; }
    void spend(u64 units) { left -= std::min(left, units); }
};

/// Keeps one process's jit_index up to date with its jit_log, and within its share of memory. A step that
/// returns false has spent its effort, and goes on at the next call. It belongs inside a file call.
class jit_reader {
public:
    jit_reader(const jit_budget& budget, bool samples_have_clock_times);

    jit_log& log() { return log_; }
    const jit_index::range* find(u64 address) const { return index_.find(address); }
    size_t size() const { return index_.size(); }
    /// The process's own file cannot be read on.
    void lose_own_file();

    /// The addresses that are about to be asked for, in any order. Their functions are forgotten last.
    void expect(std::vector<u64> addresses);
    /// Reads all that was announced by that time. Calls `on_named_late` for each function that is the first
    /// at an address of note_unnamed().
    bool read_until(u64 time, jit_effort& effort,
                    const std::function<void(const jit_function&)>& on_named_late);
    /// Whether read_until() stopped at the end of the log, which may not have been written up to that time.
    bool is_at_end() const { return is_at_end_; }
    /// Finds out what is at a forgotten address, unless too much has been read again lately.
    bool recall(u64 address, u64 time, jit_effort& effort);

    /// An address was sampled before any function was announced there.
    void note_unnamed(u64 address);
    bool has_unnamed() const { return !unnamed_.empty(); }
    bool has_dropped_unnamed() const { return has_dropped_unnamed_; }

    /// Whether others have taken so much since that the index must shrink.
    bool is_too_large() const;
    void shrink_if_too_large(jit_effort& effort);
    /// Frees the buffers, at the end of a file call.
    void rest();

private:
    bool is_forgotten(u64 address) const;
    size_t most_ranges() const;
    std::span<const u64> wanted();
    void note_problem(const jit_event& event, jit_effort& effort);
    bool take_unnamed_in(const jit_function& function);
    void start_search(u64 address, jit_effort& effort);

    jit_log log_;
    jit_cursor cursor_;
    bool is_at_end_ = false;
    jit_index index_;
    quota_share index_share_;

    std::vector<u64> wanted_;
    bool is_wanted_sorted_ = false; ///< and has `unnamed_` too
    std::set<u64> unnamed_;
    quota_share unnamed_share_;
    bool has_dropped_unnamed_ = false;

    std::optional<jit_search> search_;
    u64 searches_paid_at_ = 0; ///< the time of samples by which the searches so far have been earned
};

} // namespace op
