#pragma once

#include "daemon/count/stack_counter.h"
#include "daemon/track/live_image.h"

#include <span>

namespace op {

class jit_source;

/// An interval's samples, with the open files that its images still have to be identified by.
struct finished_samples {
    sample_set samples;
    std::vector<file_reference> files; ///< one for each image
};

/// Whether an image has enough of an interval's samples to be worth a copy, however large it is.
inline bool is_prominent(u64 own_samples, u64 all_samples)
{
    return own_samples >= 8 && own_samples * 100 >= all_samples;
}

/// Hears of a sampled file before its interval ends, while it can still be read.
using file_listener = std::function<void(const live_image&, bool is_prominent)>;

/// Counts the samples of the open interval.
class interval_builder {
public:
    interval_builder(bool with_stacks, file_listener listener);

    sample_set& samples() { return samples_; }
    /// `stack` is innermost first. Frames in `jit`'s image get their generation here.
    void count(u32 context, tally amount, std::span<const code_place> stack, stack_end end,
               const std::shared_ptr<jit_source>& jit, u64 time, u64 pass);
    /// Counts the samples that were waiting for a process's jitdump, and keeps its names. For a process that
    /// has ended.
    void settle(const std::shared_ptr<jit_source>& jit, u64 pass);
    bool was_in_last_interval(const live_image& image) const { return image.numbered_in + 1 == serial_; }
    /// Attaches names, and starts the next interval.
    finished_samples take(u64 pass);

private:
    struct waiting_sample {
        u32 context;
        tally amount;
        u64 time;
        size_t frames; ///< how many of the waiting frames are its own
    };
    struct jit_samples {
        std::vector<waiting_sample> samples;
        std::vector<frame> frames;
    };
    u32 number_of(live_image& image);
    void note_hit(live_image& image);
    void add(u32 context, tally amount, std::span<frame> stack, jit_source* jit, u64 time);
    void release(jit_source& jit, jit_samples& waiting, u64 pass);
    void keep_names(jit_source& jit, jit_samples& waiting, u64 pass);
    void attach_kernel_names();

    bool with_stacks_;
    file_listener listener_;
    u64 serial_ = 1;
    sample_set samples_;
    std::vector<image_pointer> images_;
    std::vector<frame> scratch_;
    u64 sample_count_ = 0, busy_samples_in_interval_ = 0;
    stack_counter stacks_;
    image_pointer truncated_;
    std::map<std::shared_ptr<jit_source>, jit_samples>
        jits_; ///< every live process that had anonymous samples
};

} // namespace op
