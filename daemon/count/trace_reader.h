#pragma once

#include "daemon/count/interrupt_counter.h"
#include "daemon/count/wait_counter.h"
#include "daemon/source/sampler.h"

namespace op {

/// Decodes the records of the scheduler and of interrupts, for a wait_counter and an interrupt_counter. It
/// knows what each CPU is running, and so who wakes a thread. Only the thread that drains the rings uses it.
class trace_reader {
public:
    /// `plan` must outlive it.
    trace_reader(const trace_plan& plan, const counting_stages& stages);

    /// Null unless off-cpu is measured.
    wait_counter* waits() { return waits_ ? &*waits_ : nullptr; }
    /// For a record of a stream whose role is `kernel_trace` or `switches`.
    void receive(const record& next, const record_origin& from);
    /// For any process's COMM record, since a waker need not be in the job.
    void on_name(const name_record& renamed);
    /// Sampling has been off, so what the CPUs run is not known.
    void forget_cpus() { cpus_.clear(); }

private:
    struct traced_cpu {
        u64 last_time = 0; ///< of a record
        running_handlers handlers;
        // Of the thread that it runs, as at the last switch.
        i32 kernel_tid = -1;
        std::string thread_name;
    };
    traced_cpu& state_of(i32 cpu);
    void on_loss(const record& lost, const record_origin& from);
    void on_switch_record(const record& next, const record_origin& from);
    void on_tracepoint(const sample_record& sample);
    void on_switch(const sample_record& sample, traced_cpu& cpu);
    void on_waking(const sample_record& sample, traced_cpu& cpu);
    std::string_view name_of_waker(const sample_record& sample, traced_cpu& cpu);

    const trace_plan& plan_;
    counting_stages stages_;
    std::optional<wait_counter> waits_;
    std::optional<interrupt_counter> interrupts_;
    std::vector<traced_cpu> cpus_;
    std::map<i32, std::string> new_names_; ///< by thread, until its next switch
};

} // namespace op
