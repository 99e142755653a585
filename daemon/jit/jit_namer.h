#pragma once

#include "daemon/jit/jit_files.h"
#include "daemon/jit/jit_symbols.h"

namespace op {

/// A sampled address in JIT code.
struct jit_frame {
    u64 address = 0;
    u64 time = 0;
};

/// One round of a jit_namer: a look at the files, and answers for the frames so far.
struct jit_order {
    jit_files files;
    jit_interval interval;
    std::vector<jit_file> inherited; ///< oldest first; only with the first frames
    std::vector<jit_frame> frames;   ///< in order of time
    std::vector<late_frames> late;
    /// Otherwise frames wait until a jitdump has been written up to their time.
    bool is_urgent = false;
    bool writer_has_ended = false;
    bool restarts_generations = false;
};

/// What one file call has done of a round.
struct jit_report {
    jit_files files;
    std::vector<u16> generations; ///< of the oldest frames that had no answer
    std::vector<saved_symbol> symbols;
    std::set<jit_trouble> troubles;
    std::string problem;
    bool has_file = false; ///< of its own, at any look so far
    bool is_private = false;
    bool is_round_done = false;
    bool prefers_delay = false; ///< a jitdump has times, and its writer may buffer
};

/// Names the frames of one process, a bounded piece of work at a time. It belongs inside a file call; between
/// those, the thread that starts them may use the const functions.
class jit_namer {
public:
    jit_namer(const jit_budget& budget, bool samples_have_clock_times);

    /// Only when the last round is done.
    jit_report start_round(jit_order order);
    jit_report go_on();

    /// Whether a look at the files could name earlier samples.
    bool has_unnamed() const { return !reader_.unnamed().empty(); }
    bool index_is_too_large() const { return reader_.is_too_large(); }
    bool generations_are_too_large() const { return symbols_.is_too_large(); }
    u16 highest_generation() const { return symbols_.highest_generation(); }

private:
    void look_at_files(jit_order& order);
    bool read_until(u64 time, jit_effort& effort);
    bool answer_frames(jit_effort& effort, std::vector<u16>& generations);
    u16 generation_of(const jit_frame& frame, jit_effort& effort);

    u64 work_of_a_call_;
    bool samples_have_clock_times_;
    jit_reader reader_;
    jit_symbols symbols_;
    std::optional<jit_files> files_; ///< during a round
    std::deque<jit_frame> frames_;   ///< that have no answer yet
    std::vector<late_frames> late_;
    std::optional<u64> last_frame_time_;
    u64 interval_ = 0;
    bool should_shrink_generations_ = false;
    bool is_urgent_ = false;
    bool has_had_file_ = false;
    bool is_private_ = false;
};

} // namespace op
