#pragma once

#include "daemon/track/process.h"
#include "libop/model/sample_set.h"

#include <span>

namespace op {

/// Holds the samples that have frames in JIT code, until their processes' files have told which function was
/// at each address. None waits past its interval. Only the thread that drains the rings uses it.
class jit_counter {
public:
    /// Where the samples and names go.
    class interval {
    public:
        virtual void add(u32 context, tally amount, std::span<const frame> stack, u32 counted_frame,
                         u32 slice) = 0;
        /// Also for a process without new names, whose description may have changed.
        virtual void keep_names(const jit_code& jit, std::vector<saved_symbol> symbols) = 0;

    protected:
        ~interval() = default;
    };
    struct sample {
        u32 context;
        tally amount;
        u64 time;
        std::span<const frame> stack;
        u32 jit_image;         ///< the number of the image whose frames need a generation
        u32 counted_frame = 0; ///< passed on
        u32 slice = 0;         ///< passed on
    };

    explicit jit_counter(interval& destination) : destination_(destination) {}

    void add(const std::shared_ptr<jit_code>& jit, const sample& waiting);
    /// Counts the samples that have their answers, and starts the file calls that are due. Never waits.
    void end_pass();
    /// Lets go of a process that has ended, once its files have been read for the last time.
    void retire(const std::shared_ptr<jit_code>& jit);
    /// Counts all samples, and keeps all names. It waits a little for file calls, and longer if `is_last`.
    void end_interval(bool is_last);

private:
    struct waiting_sample {
        u32 context;
        u32 frames;     ///< how many of the waiting frames are its own
        u32 jit_frames; ///< and how many of those need an answer
        u32 counted_frame;
        u32 slice;
        tally amount;
    };
    struct process_samples {
        std::shared_ptr<jit_code> jit;
        u32 jit_image = 0;
        std::deque<waiting_sample> samples;
        std::deque<frame> frames;
        bool has_ended = false;
    };
    /// The pid gives an order that is the same in every import.
    using process_key = std::pair<i32, const jit_code*>;

    static process_key key_of(const jit_code& jit) { return {jit.image->described.tgid, &jit}; }
    void advance(process_samples& waiting);
    void count_answered(process_samples& waiting);
    void make_room();
    void wait_for_answers(u64 most_long_calls);

    interval& destination_;
    std::map<process_key, process_samples> processes_; ///< every live one that has had samples in JIT code
    jit_interval interval_;                            ///< without quotas until it has such a process
    u64 pass_ = 0;
    size_t waiting_frames_ = 0;
    std::vector<frame> stack_; ///< of the sample at hand
};

} // namespace op
