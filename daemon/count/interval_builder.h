#pragma once

#include "daemon/count/file_announcer.h"
#include "daemon/count/jit_counter.h"
#include "daemon/count/stack_counter.h"
#include "daemon/count/time_slicer.h"

#include <tsl/robin_map.h>

namespace op {

/// An interval's samples, with the open files that its images still have to be identified by.
struct finished_samples {
    sample_set samples;
    std::vector<file_reference> files; ///< one for each image
    std::vector<i64> slice_borders;    ///< on the samples' clock, until date_slices()

    /// `wall_offset` is the wall clock minus the samples' clock, modulo 2^64.
    void date_slices(u64 wall_offset);
};

/// A sample whose addresses have been placed in images.
struct placed_sample {
    u32 context;
    tally amount;
    u64 time;
    bool is_idle;
    std::span<const code_place> stack; ///< innermost first
    stack_end end;
    u32 counted_frame = 0; ///< the one whose row gets the sample
    u64 end_of_wait = 0;   ///< only for a wait, whose value is its length
};

/// Counts the samples of the open interval. Only the thread that drains the rings uses it.
class interval_builder final : private jit_counter::interval {
public:
    interval_builder(bool with_stacks, file_listener listener, bool slices_time = false);
    interval_builder(const interval_builder&) = delete;
    interval_builder& operator=(const interval_builder&) = delete;

    sample_set& samples() { return samples_; }
    /// Samples are numbered from 1. This is the number of the open interval's first.
    u64 first_sample() const { return first_sample_; }
    /// `jit` is that of the sample's process, if it has one. A sample with frames there is counted later.
    void count(const placed_sample& sample, const std::shared_ptr<jit_code>& jit);
    jit_counter& jit_samples() { return jit_samples_; }
    /// Attaches the names of kernel code, JIT code and scripts, and starts the next interval.
    finished_samples take(bool is_last);

private:
    /// What this interval knows about an image. It has the same number here and in `samples_.images`.
    struct sampled_image {
        image_pointer image;
        u64 last_sample = 0;
        u64 hits = 0; ///< samples with a frame in it
    };
    u32 number_of(const live_image& image);
    void note_hit(sampled_image& sampled);
    void add(u32 context, tally amount, std::span<const frame> stack, u32 counted_frame, u32 slice) override;
    void keep_names(const jit_code& jit, std::vector<saved_symbol> symbols) override;
    void keep_kernel_names();
    void keep_script_names();

    bool with_stacks_;
    file_listener listener_;
    image_pointer truncated_;
    sample_set samples_;
    std::vector<sampled_image> images_;
    tsl::robin_map<u64, u32, number_hash> image_numbers_; ///< by address; `images_` keeps them alive
    stack_counter stacks_;
    time_slicer slicer_;
    jit_counter jit_samples_{*this};
    std::vector<frame> frames_; ///< of the sample at hand
    u64 sample_number_ = 0, first_sample_ = 1;
    u64 busy_samples_ = 0; ///< in this interval
};

} // namespace op
