#pragma once

#include "daemon/count/context_cache.h"
#include "daemon/count/interval_builder.h"
#include "daemon/source/chain_limit.h"
#include "daemon/source/sampler.h"
#include "daemon/track/job_filter.h"
#include "daemon/track/kernel_callers.h"
#include "daemon/track/user_space.h"

namespace op {

struct conversion {
    settings chosen;
    std::vector<event> events;
    std::string machine; ///< `uname -m` of the kernel that wrote the records
    bool separate_idle = true;
    size_t most_open_files = 512;
    u64 unwind_cache_bytes = 24 << 20;
    recorded_file_finder finder;
    file_listener on_file_sampled;
};

/// Turns ordered records, live or recorded, into counts.
class converter {
public:
    converter(conversion how, const system_view& system, kernel_space kernel);

    process_table& processes() { return processes_; }
    kernel_space& kernel() { return kernel_; }
    counters& trouble() { return builder_.samples().trouble; }
    size_t rough_size() { return builder_.samples().rough_size_with_contexts(); }

    /// `wall_offset` turns a record's CLOCK_MONOTONIC time into wall-clock time; it is 0 for a recording.
    void begin_pass(i64 wall_offset);
    /// Lets go of the files that may not stay open.
    void end_pass() { images_.end_pass(); }
    /// From now on records of all processes arrive, and only those of the job count.
    void confine_to(const std::vector<i32>& pids, bool starts_at_exec);
    /// Records of mappings and tasks are missing from here until that time.
    void on_gap(u64 end);
    /// Throws if the record is malformed.
    void receive(const record& r, const record_origin& from);
    /// What receive() does with a sample's record, for a caller that has parsed it.
    void count_sample(const sample_record& s, u16 cpu_mode, const record_origin& from);
    finished_samples take();

private:
    stack_end add_callers(const sample_record& s, bool in_kernel, process* p, const record_origin& from);
    stack_end add_call_chain(const sample_record& s, bool in_kernel, process* p, const record_layout& layout);
    bool add_kernel_callers(const sample_record& s, bool in_kernel, const record_layout& layout);
    bool add_user_callers(const sample_record& s, bool in_kernel, process& p);
    stack_end add_copied_stack(const sample_record& s, bool in_kernel, process& p, const record_origin& from);
    bool passes_filter(live_image& image, const process* p) const;

    conversion how_;
    system_view system_;
    image_registry images_;
    process_table processes_;
    std::optional<job_filter> job_;
    user_space user_;
    kernel_space kernel_;
    context_cache contexts_;
    interval_builder builder_;
    image_pointer guest_;
    std::vector<code_place> frames_;
    std::vector<u64> kernel_chain_, user_chain_; ///< of the sample at hand
    const architecture& kernel_cpu_ = kernel_architecture(how_.machine);
    const architecture& program_cpu_ = program_architecture(how_.machine);
    u64 longest_chain_ = longest_call_chain(system_);
    i64 wall_offset_ = 0;
};

} // namespace op
