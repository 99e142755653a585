#include "daemon/count/trace_reader.h"

#include "daemon/source/handler_reporter.h"

namespace op {
namespace {

/// From sched_switch's prev_state. Before Linux 4.14 that was the task's raw state, in which an idle kernel
/// thread is uninterruptible with a further bit. A preempted task has none of the low bits in any kernel.
wait_kind kind_of_leaving_state(u64 state)
{
    constexpr u64 any_blocked_state = 0xff, uninterruptible = 0x2, is_idle_in_raw_state = 0x400;
    if ((state & any_blocked_state) == 0)
        return wait_kind::runnable;
    const bool is_uninterruptible = (state & (uninterruptible | is_idle_in_raw_state)) == uninterruptible;
    return is_uninterruptible ? wait_kind::uninterruptible : wait_kind::sleeping;
}

i32 task_in(const trace_field& field, const sample_record& sample)
{
    return static_cast<i32>(field.number_in(sample.raw));
}

} // namespace

trace_reader::trace_reader(const trace_plan& plan, const counting_stages& stages)
    : plan_(plan), stages_(stages)
{
    if (plan.off_cpu_event)
        waits_.emplace(plan, stages);
    if (plan.irq_time_event)
        interrupts_.emplace(*plan.irq_time_event, stages);
}

trace_reader::traced_cpu& trace_reader::state_of(i32 cpu)
{
    const auto index = static_cast<size_t>(std::max(cpu, 0));
    if (index >= cpus_.size())
        cpus_.resize(index + 1);
    return cpus_[index];
}

void trace_reader::on_name(const name_record& renamed)
{
    constexpr size_t most_remembered = 4096; // reached only if switches are lost
    if (!plan_.tracepoints.scheduler)
        return;
    if (new_names_.size() == most_remembered)
        new_names_.clear();
    new_names_[renamed.tid] = renamed.name;
}

void trace_reader::on_loss(const record& lost, const record_origin& from)
{
    const sample_record trailer = parse_trailer(lost, from.layout);
    const u64 last_time = std::exchange(state_of(trailer.cpu), {}).last_time;
    if (waits_) // their totals stay right, so the loss shows only as waits without a stack
        waits_->lose_track(last_time, trailer.time);
}

void trace_reader::on_switch_record(const record& next, const record_origin& from)
{
    const sample_record task = parse_trailer(next, from.layout);
    state_of(task.cpu).last_time = task.time;
    const bool is_leaving = (next.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0;
    const bool is_preempted = (next.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
    if (!is_leaving)
        waits_->on_switch_in(task.tid, task.time);
    else if (!plan_.tracepoints.scheduler)
        waits_->on_leave(task, task.tid, is_preempted ? wait_kind::runnable : wait_kind::unknown);
}

void trace_reader::on_switch(const sample_record& sample, traced_cpu& cpu)
{
    const scheduler_tracepoints& fields = *plan_.tracepoints.scheduler;
    const i32 leaving = task_in(fields.leaving_task, sample);
    cpu.kernel_tid = task_in(fields.entering_task, sample);
    waits_->on_leave(sample, leaving, kind_of_leaving_state(fields.leaving_state.number_in(sample.raw)));
    waits_->on_enter(cpu.kernel_tid, sample.time);
    cpu.thread_name = fields.entering_name.text_in(sample.raw);
    // At the last switch of a thread that has exited, only the tracepoint still has its id.
    new_names_.erase(plan_.has_kernels_thread_ids ? leaving : sample.tid);
}

std::string_view trace_reader::name_of_waker(const sample_record& sample, traced_cpu& cpu)
{
    constexpr u64 in_hard_interrupt = 0x08, in_softirq = 0x10; // the kernel's TRACE_FLAG_*
    const u64 flags = plan_.tracepoints.scheduler->waker_flags.number_in(sample.raw);
    if ((flags & (in_hard_interrupt | in_softirq)) != 0) {
        const std::string_view name = cpu.handlers.name_of_innermost((flags & in_hard_interrupt) != 0);
        return name.empty() ? "interrupt" : name;
    }
    if (const auto renamed = new_names_.find(sample.tid); renamed != new_names_.end())
        return renamed->second;
    const i32 waker = task_in(plan_.tracepoints.scheduler->waking_task, sample);
    const bool has_missed_its_entry = std::exchange(cpu.kernel_tid, waker) != waker;
    if (has_missed_its_entry)
        cpu.thread_name = trim(stages_.system.task_text(sample.tid, "comm"));
    return cpu.thread_name;
}

void trace_reader::on_waking(const sample_record& sample, traced_cpu& cpu)
{
    const i32 woken = task_in(plan_.tracepoints.scheduler->woken_task, sample);
    if (waits_->follows(woken))
        waits_->on_wake(woken, sample.time, name_of_waker(sample, cpu));
}

void trace_reader::on_tracepoint(const sample_record& sample)
{
    traced_cpu& cpu = state_of(sample.cpu);
    cpu.last_time = sample.time;
    const u64 id = native_reader(sample.raw).get<u16>();
    if (const std::optional<scheduler_tracepoints>& scheduler = plan_.tracepoints.scheduler) {
        if (id == scheduler->switch_id)
            return on_switch(sample, cpu);
        if (id == scheduler->waking_id)
            return on_waking(sample, cpu);
    }

    running_handlers::receiver count_handler;
    if (interrupts_)
        count_handler = [&](auto chain, u64 own_time) { interrupts_->count(sample.cpu, chain, own_time); };
    for (const handler_kind& kind : plan_.tracepoints.handlers) {
        if (id == kind.entry_id)
            return cpu.handlers.enter(kind, sample.raw, sample.time);
        if (id == kind.exit_id)
            return cpu.handlers.exit(kind, sample.time, count_handler);
    }

    handler_report report;
    std::memcpy(static_cast<void*>(&report), native_reader(sample.raw).take(sizeof report).data(),
                sizeof report);
    if (report.about == handler_report::subject::tasklet)
        cpu.handlers.enter_tasklet(report.function, sample.time, count_handler);
    else
        cpu.handlers.name_device_handler(report.function);
}

void trace_reader::receive(const record& next, const record_origin& from)
{
    if (next.type == PERF_RECORD_SAMPLE)
        on_tracepoint(parse_sample(next, from.layout));
    else if (next.type == PERF_RECORD_SWITCH || next.type == PERF_RECORD_SWITCH_CPU_WIDE)
        on_switch_record(next, from);
    else if (next.type == PERF_RECORD_LOST)
        on_loss(next, from);
}

} // namespace op
