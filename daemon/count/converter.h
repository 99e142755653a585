#pragma once

#include "daemon/count/caller_finder.h"
#include "daemon/count/context_cache.h"
#include "daemon/count/image_filter.h"
#include "daemon/count/interval_builder.h"
#include "daemon/count/trace_reader.h"
#include "daemon/interpreter/script_stacks.h"
#include "daemon/track/job_filter.h"

namespace op {

/// What a converter is to make of its records.
struct conversion {
    settings chosen;
    std::vector<event> events;
    std::string machine;              ///< `uname -m` of the kernel that wrote the records
    bool has_monotonic_clock = false; ///< the records' times are CLOCK_MONOTONIC, as a jitdump's are
    bool slices_time = false;         ///< see time_slicer
    size_t most_open_files = 512;
    u64 unwind_cache_bytes = 24 << 20;
    u32 unshortened_copy_size = 0; ///< 0 if stack copies keep their size
    file_listener on_file_sampled;
    std::vector<hit_weight> weights; ///< by event; empty if none has one
    trace_plan tracing;
    script_program_loader load_script_program; ///< empty if stacks are to stay native
    std::vector<bool> runs_script_program;     ///< by event
};

/// Turns ordered records into counts. Live and recorded input differ only in the objects that it is given:
/// what /proc shows, where binaries are found, and what is known of the kernel. One thread uses it.
class converter {
public:
    /// `binaries` must outlive the converter.
    converter(conversion how, const system_view& system, binary_source& binaries, kernel_space kernel);

    process_table& processes() { return processes_; }
    kernel_space& kernel() { return kernel_; }
    /// Null unless off-cpu or irq-time is measured.
    trace_reader* trace() { return trace_ ? &*trace_ : nullptr; }
    /// Null unless off-cpu is.
    wait_counter* waits() { return trace_ ? trace_->waits() : nullptr; }
    /// Null if stacks stay native.
    interpreter_watcher* interpreters() { return scripts_ ? &scripts_->watcher() : nullptr; }
    counters& trouble() { return builder_.samples().trouble; }
    /// Of the samples since the last call.
    stack_need take_stack_need() { return callers_.take_need(); }
    /// A measure of the open interval's memory, in table entries.
    size_t rough_size() { return builder_.samples().rough_size_with_contexts(); }

    /// A pass is one drain of the rings, or about as much of a recording.
    void begin_pass();
    /// Lets go of the files that may not stay open, and has JIT files read for the new samples.
    void end_pass();
    /// From now on records of all processes arrive, and only those of the job count.
    void confine_to(const std::vector<i32>& pids, bool starts_at_exec);
    /// Records of mappings and tasks are missing from here until that time.
    void on_gap(u64 end);
    /// Throws if the record is malformed.
    void receive(const record& next, const record_origin& from);
    /// What receive() does with a sample's record, for a caller that has parsed it.
    void count_sample(const sample_record& sample, u16 cpu_mode, const record_origin& from);
    /// Ends the open interval. The last waits longer for names that are slow to come.
    finished_samples take(bool is_last = false);

private:
    code_place place_of(const sample_record& sample, u16 cpu_mode, const process* owner);
    tally amount_of(const sample_record& sample, const record_origin& from) const;
    /// What is known of the stack in `frames_`.
    struct found_stack {
        stack_end end = stack_end::whole;
        u32 counted_frame = 0;
    };
    found_stack add_callers(const caller_finder::sampled_task& task);
    void keep_wait_stack(const sample_record& sample, const record_origin& from);

    conversion how_;
    system_view system_;
    image_registry images_;
    process_table processes_;
    std::optional<job_filter> job_;
    user_space user_;
    kernel_space kernel_;
    caller_finder callers_;
    std::optional<script_stacks> scripts_;
    image_filter filter_;
    context_cache contexts_;
    interval_builder builder_;
    std::optional<trace_reader> trace_;
    image_pointer guest_;
    std::vector<code_place> frames_; ///< of the sample at hand
};

} // namespace op
