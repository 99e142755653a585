// How a stream_set opens one event on one CPU.
#include "daemon/events/kernel_probe.h"
#include "daemon/source/handler_reporter.h"
#include "daemon/source/negotiate.h"
#include "daemon/source/refusal.h"
#include "daemon/source/stream_attr.h"
#include "daemon/source/stream_set.h"
#include "daemon/system/threads.h"

#include <algorithm>

namespace op {

/// Nothing if no PMU has the event on that CPU.
std::optional<stream_set::stream_request> stream_set::request_for(u32 event, i32 cpu)
{
    stream_request request{event, cpu};
    if (event == side_band) {
        request.size = side_band_ring_size(plan_, ring_halvings_);
        request.attr = side_band_attr(request.size);
    } else {
        const encoded_event& sampled = plan_.events[event];
        if (sampled.role == stream_role::none)
            return std::nullopt;
        const std::optional<event_code> code = pmus_.code_on(sampled, cpu);
        if (!code) {
            refusals_.try_emplace(event, strf("on CPU {}, {}", cpu, pmus_.explain_gap(sampled)));
            return std::nullopt;
        }
        request.size = sample_ring_size(plan_, sampled, ring_halvings_);
        request.attr = sample_attr(plan_, sampled, *code, request.size, system());
    }
    if (follows_tasks(event)) {
        request.attr.inherit = 1;
        request.attr.enable_on_exec = plan_.starts_at_exec;
        if (!plan_.starts_at_exec && event != side_band) // for the duplicate_filter
            request.attr.sample_type |= PERF_SAMPLE_ID;
    }
    return request;
}

std::vector<event_target> stream_set::targets_of(u32 event, i32 cpu, const std::vector<i32>& threads) const
{
    if (follows_tasks(event)) {
        std::vector<event_target> targets;
        for (const i32 thread : threads)
            targets.push_back({thread, cpu});
        return targets;
    }
    // The side band is not confined to the cgroup, since a task may map its code before it moves there.
    if (cgroup_folder_ && event != side_band && !plan_.events[event].serves_other_events())
        return {{.pid = cgroup_folder_.get(), .cpu = cpu, .is_cgroup = true}};
    return {{event_target::every_task, cpu}};
}

/// Throws unless sampling can go on without this perf event: because its task has ended, its CPU is offline,
/// or that CPU's PMU lacks the event.
void stream_set::handle_refusal(const stream_request& request, const event_target& target, int refusal)
{
    const bool task_has_ended = refusal == ESRCH;
    if (task_has_ended || !has_cpu(online_cpus(system()), request.cpu))
        return;
    const std::string explanation = explain_refusal(refusal, request.attr, target, system());
    if (request.event == side_band)
        fail("cannot follow processes: {}", explanation);
    const encoded_event& sampled = plan_.events[request.event];
    if (sampled.is_kernel_probe && !is_denial(refusal))
        fail("cannot probe {}: {}", sampled.described.name,
             explain_refused_kernel_probe(system(), sampled.probe_target));
    const bool pmu_lacks_it = refusal == ENOENT && sampled.needs_pmu();
    if (!pmu_lacks_it)
        fail("cannot sample {}: {}", sampled.described.name, explanation);
    refusals_[request.event] = explanation;
}

/// Updates the request to what the kernel accepted. Empty after a refusal that sampling can go on with.
unique_fd stream_set::open_event(stream_request& request, const event_target& target)
{
    const optional_parts may_drop{.kernel_code = request.event != side_band &&
                                                 plan_.events[request.event].kernel_is_optional,
                                  .cgroup = !plan_.needs_cgroups};
    open_result opened = negotiate(system().perf(), request.attr, target, may_drop);
    if (opened.was_denied_kernel) {
        encoded_event& sampled = plan_.events[request.event];
        sampled.described.kernel = false;
        sampled.was_denied_kernel = true;
    }
    if (!opened)
        handle_refusal(request, target, opened.refusal);
    return std::move(opened.event);
}

/// Replaces a hardware event by a more precise one, if the plan wants that and the PMU has one.
void stream_set::reduce_skid(stream_request& request, const event_target& target, unique_fd& descriptor) const
{
    const bool is_hardware_event = request.event != side_band && plan_.events[request.event].needs_pmu();
    if (!plan_.avoids_skid || !is_hardware_event)
        return;
    if (unique_fd more_precise = open_more_precise(system().perf(), request.attr, target))
        descriptor = std::move(more_precise);
}

/// For a perf event that has its ring.
void stream_set::start_watching(const stream_request& request, int descriptor)
{
    if (request.size.drain_milliseconds)
        poller_.wake_at_least_every(*request.size.drain_milliseconds);
    else
        poller_.watch(descriptor, follows_tasks(request.event));

    const bool is_wanted_now = request.event == side_band || enabled_;
    if (is_wanted_now && !request.attr.enable_on_exec)
        system().perf().enable(descriptor, true);
}

/// Opens one more perf event for the stream. False if it is the first, and its ring cannot be mapped.
bool stream_set::add_to_stream(event_stream& stream, stream_request& request, const event_target& target)
{
    unique_fd descriptor = open_event(request, target);
    if (!descriptor)
        return true;
    if (stream.descriptors.empty()) {
        // The first perf event settles the attr for the others, and owns the ring.
        reduce_skid(request, target, descriptor);
        stream.mapping =
            mapped_ring::map(descriptor.get(), request.size.data_bytes, record_layout::of(request.attr));
        if (!stream.mapping)
            return false;
    } else if (!system().perf().share_ring(descriptor.get(), stream.descriptors.front().get())) {
        fail_errno("cannot share a ring buffer between events");
    }
    // A probe on whole CPUs would also fill its ring with the calls that we make while draining it.
    const bool is_probe_of_a_job =
        !stream.is_side_band() && plan_.events[stream.event].is_probe() && !plan_.pids.empty();
    if (is_probe_of_a_job && is_in_initial_pid_namespace(system()))
        system().perf().ignore_thread(descriptor.get(), getpid());
    start_watching(request, descriptor.get());
    stream.descriptors.push_back(std::move(descriptor));
    return true;
}

void stream_set::add_further_tracepoints(event_stream& stream, stream_request request)
{
    for (const event_code& code : std::span(plan_.events[stream.event].codes).subspan(1)) {
        request.attr.type = code.type;
        request.attr.config = code.config;
        add_to_stream(stream, request, {event_target::every_task, stream.cpu});
    }
    if (plan_.handler_reports)
        plan_.handler_reports->send_to(stream.cpu, stream.descriptors.back().get());
}

/// Adds the stream, unless there is nothing to open. False if its ring cannot be mapped.
bool stream_set::open_stream(u32 event, i32 cpu, const std::vector<i32>& threads)
{
    std::optional<stream_request> request = request_for(event, cpu);
    if (!request)
        return true;

    event_stream stream{event, cpu};
    stream.role = event == side_band ? stream_role::samples : plan_.events[event].role;
    for (const event_target& target : targets_of(event, cpu, threads))
        if (!add_to_stream(stream, *request, target))
            return false;
    if (stream.descriptors.empty())
        return true;
    if (stream.role == stream_role::kernel_trace)
        add_further_tracepoints(stream, *request);
    if (follows_tasks(event))
        accepted_requests_.push_back(*request);
    else if (event != side_band && plan_.shortens_copies_of(event) && request->attr.sample_stack_user != 0)
        stream.resizable = request->attr;
    streams_.push_back(std::move(stream));
    return true;
}

/// For all streams that follow tasks.
void stream_set::add_threads(const std::vector<i32>& threads)
{
    auto request = accepted_requests_.begin();
    for (event_stream& stream : streams_) {
        if (!follows_tasks(stream.event))
            continue;
        for (const i32 thread : threads)
            add_to_stream(stream, *request, {thread, stream.cpu});
        ++request;
    }
}

// One event would not do for all: before Linux 6.2, a task's hardware and software events are separate sets.
std::vector<unique_fd> stream_set::open_uninherited_events(i32 thread) const
{
    std::vector<unique_fd> copies;
    for (u32 event = 0; event < plan_.events.size(); ++event) {
        const encoded_event& sampled = plan_.events[event];
        const bool has_period = sampled.role == stream_role::samples && !sampled.samples_every_occurrence();
        const auto inherited = std::ranges::find(accepted_requests_, event, &stream_request::event);
        if (!has_period || inherited == accepted_requests_.end())
            continue;
        perf_event_attr attr = inherited->attr;
        attr.inherit = 0;
        attr.enable_on_exec = 0;
        if (unique_fd copy = system().perf().open(attr, {thread, inherited->cpu}))
            copies.push_back(std::move(copy));
    }
    return copies;
}

} // namespace op
