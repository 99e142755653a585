#pragma once

#include "daemon/jit/jit_generations.h"
#include "daemon/jit/jit_reader.h"

#include <deque>

namespace op {

/// Frames that were counted under one generation of their own, because their functions were not known in
/// time.
struct late_frames {
    u16 generation = 0;
    std::vector<jit_address> frames; ///< each with the generation that it would have had
};

/// Turns one process's sampled functions into the symbols of an interval, within that interval's memory.
/// Names come before lines and code. It belongs inside a file call.
class jit_symbols {
public:
    explicit jit_symbols(const jit_budget& budget) : generations_share_(budget.sampled_functions) {}
    jit_symbols(const jit_symbols&) = delete;
    jit_symbols& operator=(const jit_symbols&) = delete;
    ~jit_symbols() { leave_interval(); }

    void enter_interval(const jit_interval& interval);
    /// No symbol so far counts, since the image is a new one.
    void restart_generations() { generations_ = {}; }
    u16 highest_generation() const { return generations_.highest(); }
    bool is_too_large() const;
    /// Once in an interval is enough, since the generations grow only with the names, which are bounded.
    void shrink_if_too_large();

    /// Whether any of the function's addresses has been given a generation.
    bool has_sampled_within(const jit_function& function) const { return generations_.overlaps(function); }
    /// The generation under which to count a frame at that address of the function.
    u16 sample(u64 address, const jit_function& function, bool is_first, jit_effort& effort);
    /// Adds the functions of those frames under their batch's generation. That cannot tell two functions
    /// apart that took turns at an address, so it leaves those out.
    void name_late(late_frames late, jit_effort& effort);
    /// Reads the symbols that have been added. False if it has spent its effort.
    bool read(const jit_log& log, jit_effort& effort, std::vector<saved_symbol>& symbols);

private:
    struct unread_symbol {
        jit_function function;
        u16 generation;
    };
    void leave_interval();
    bool has_room_for_symbol(jit_effort& effort);

    jit_generations generations_;
    quota_share generations_share_;
    u64 interval_ = 0;
    quota_share names_share_, details_share_;
    std::deque<unread_symbol> unread_;
};

} // namespace op
