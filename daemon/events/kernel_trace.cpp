#include "daemon/events/kernel_trace.h"

namespace op {
namespace {

struct handler_row {
    handler_kind::level runs_as;
    const char* tracepoints; ///< without _entry and _exit
    const char* subject;
    const char* name;
    const char* functions;
    bool is_common_waker = false;
};

constexpr const char* tasklet_tracepoints = "irq:tasklet";
constexpr handler_row handler_rows[] = {
    {handler_kind::level::device, "irq:irq_handler", "name", "", "", true},
    {handler_kind::level::softirq, "irq:softirq", "vec", "", "", true},
    {handler_kind::level::vector, "irq_vectors:local_timer", nullptr, "timer interrupt",
     "__sysvec_apic_timer_interrupt smp_apic_timer_interrupt", true},
    {handler_kind::level::vector, "irq_vectors:call_function", nullptr, "function call interrupt",
     "__sysvec_call_function smp_call_function_interrupt"},
    {handler_kind::level::vector, "irq_vectors:call_function_single", nullptr, "function call interrupt",
     "__sysvec_call_function_single smp_call_function_single_interrupt"},
    {handler_kind::level::callback, tasklet_tracepoints, "func", "tasklet", ""},
    {handler_kind::level::callback, "timer:timer_expire", "function", "timer", ""},
    {handler_kind::level::callback, "timer:hrtimer_expire", "function", "timer", ""},
};

std::optional<handler_kind> find_handler_kind(const system_view& system, const handler_row& row)
{
    const std::optional<tracepoint> entry = find_tracepoint(system, strf("{}_entry", row.tracepoints));
    const std::optional<tracepoint> exit = find_tracepoint(system, strf("{}_exit", row.tracepoints));
    if (!entry || !exit)
        return std::nullopt;
    const trace_field subject = row.subject ? entry->field(row.subject) : trace_field();
    return handler_kind{row.runs_as, entry->id, exit->id, subject, row.name, row.functions};
}

std::optional<scheduler_tracepoints> find_scheduler_tracepoints(const system_view& system)
{
    const std::optional<tracepoint> switched = find_tracepoint(system, "sched:sched_switch");
    const std::optional<tracepoint> waking = find_tracepoint(system, "sched:sched_waking");
    if (!switched || !waking)
        return std::nullopt;
    return scheduler_tracepoints{.switch_id = switched->id,
                                 .leaving_task = switched->field("prev_pid"),
                                 .leaving_state = switched->field("prev_state"),
                                 .entering_task = switched->field("next_pid"),
                                 .entering_name = switched->field("next_comm"),
                                 .waking_id = waking->id,
                                 .woken_task = waking->field("pid"),
                                 .waking_task = waking->field("common_pid"),
                                 .waker_flags = waking->field("common_flags")};
}

} // namespace

softirq_description describe_softirq(u64 number)
{
    // In the order of /proc/softirqs, which is the same in all kernels.
    constexpr softirq_description softirqs[] = {
        {"HI softirq", "tasklet_hi_action"},
        {"TIMER softirq", "run_timer_softirq"},
        {"NET_TX softirq", "net_tx_action"},
        {"NET_RX softirq", "net_rx_action"},
        {"BLOCK softirq", "blk_done_softirq"},
        {"IRQ_POLL softirq", "irq_poll_softirq blk_iopoll_softirq"},
        {"TASKLET softirq", "tasklet_action"},
        {"SCHED softirq", "sched_balance_softirq run_rebalance_domains"},
        {"HRTIMER softirq", "hrtimer_run_softirq run_hrtimer_softirq"},
        {"RCU softirq", "rcu_core_si rcu_process_callbacks"},
    };
    return number < std::size(softirqs) ? softirqs[number] : softirq_description{"softirq", ""};
}

std::vector<u64> kernel_trace::ids() const
{
    std::vector<u64> all;
    if (scheduler)
        all = {scheduler->switch_id, scheduler->waking_id};
    for (const handler_kind& kind : handlers)
        all.insert(all.end(), {kind.entry_id, kind.exit_id});
    return all;
}

kernel_trace find_kernel_trace(const system_view& system, bool with_scheduler, bool with_all_handlers)
{
    kernel_trace found;
    if (with_scheduler)
        found.scheduler = find_scheduler_tracepoints(system);
    for (const handler_row& row : handler_rows) {
        if (!row.is_common_waker && !with_all_handlers)
            continue;
        if (const std::optional<handler_kind> kind = find_handler_kind(system, row)) {
            found.handlers.push_back(*kind);
            found.has_tasklet_tracepoints |= std::string_view(row.tracepoints) == tasklet_tracepoints;
        }
    }
    return found;
}

} // namespace op
