#include "daemon/count/converter.h"

#include "daemon/count/hit_value.h"

namespace op {
namespace {

/// While a ring is fuller than this, its samples are only counted as dropped, unless their number is exact.
constexpr double ring_fill_that_sheds = 0.92;

file_holder::policy holding_policy_for(const conversion& how)
{
    return {.most_files = how.most_open_files,
            .unwinds = how.chosen.callgraph_depth != 0,
            .keeper_sees_files_early = how.on_file_sampled != nullptr};
}

/// perf makes up a FORK record for each process that is running already, and then lists its mappings itself.
/// Such a process must not inherit any.
task_record parse_fork(const record& fork)
{
    task_record child = parse_task(fork);
    const bool is_made_up = (fork.misc & misc_fork_exec) != 0;
    if (is_made_up)
        child.parent_pid = child.pid;
    return child;
}

} // namespace

converter::converter(conversion how, const system_view& system, binary_source& binaries, kernel_space kernel)
    : how_(std::move(how)), system_(system), images_(binaries, holding_policy_for(how_)),
      processes_(system, images_, how_.has_monotonic_clock),
      user_(system, images_, processes_, kernel_architecture(how_.machine).vector_page_of_programs(),
            how_.unwind_cache_bytes),
      kernel_(std::move(kernel)),
      callers_(how_.chosen, how_.machine, system, kernel_, user_, how_.unshortened_copy_size),
      filter_(how_.chosen), contexts_(how_.chosen, system),
      builder_(how_.chosen.callgraph_depth != 0, how_.on_file_sampled, how_.slices_time),
      guest_(unknown_image("(guest)", "it ran in a virtual machine or a hypervisor; profile from inside"))
{
    if (how_.load_script_program)
        scripts_.emplace(system_, how_.load_script_program);
    if (how_.tracing.measures_anything())
        trace_.emplace(how_.tracing, counting_stages{how_.chosen, how_.machine, system_, processes_, kernel_,
                                                     user_, filter_, contexts_, builder_});
}

void converter::begin_pass()
{
    kernel_.begin_pass();
    images_.begin_pass();
    user_.begin_pass();
    for (const std::shared_ptr<jit_code>& finished : processes_.next_pass())
        builder_.jit_samples().retire(finished);
}

void converter::end_pass()
{
    images_.end_pass();
    builder_.jit_samples().end_pass();
}

void converter::confine_to(const std::vector<i32>& pids, bool starts_at_exec)
{
    job_.emplace(system_, processes_, pids, starts_at_exec);
}

void converter::on_gap(u64 end)
{
    processes_.on_gap(end);
    if (job_)
        job_->on_gap();
}

void converter::receive(const record& next, const record_origin& from)
{
    if (from.role == stream_role::kernel_trace || from.role == stream_role::switches)
        return trace_->receive(next, from);
    if (from.role == stream_role::hook_output)
        return scripts_->receive(sample_hook::parse(next, from.layout), from.event);
    if (from.role == stream_role::wait_stacks && next.type == PERF_RECORD_SAMPLE)
        return keep_wait_stack(parse_sample(next, from.layout), from);
    if (trace_ && next.type == PERF_RECORD_COMM)
        trace_->on_name(parse_name(next));
    if (job_ && !job_->admits(next))
        return;
    switch (next.type) {
    case PERF_RECORD_SAMPLE:
        count_sample(parse_sample(next, from.layout), next.cpu_mode(), from);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        processes_.on_mapping(parse_mapping(next), time_of(next, from.layout));
        break;
    case PERF_RECORD_COMM:
        processes_.on_name(parse_name(next), from.layout.marks_exec, time_of(next, from.layout));
        break;
    case PERF_RECORD_FORK:
        processes_.on_fork(parse_fork(next), time_of(next, from.layout));
        if (waits())
            waits()->on_fork(parse_task(next), time_of(next, from.layout));
        break;
    case PERF_RECORD_EXIT:
        processes_.on_exit(parse_task(next));
        if (waits())
            waits()->on_exit(parse_task(next));
        break;
    case record_ksymbol: {
        const ksymbol_record code = parse_ksymbol(next);
        kernel_.on_ksymbol(code.address, code.size, code.name, code.is_removal);
        break;
    }
    case record_cgroup:
        contexts_.on_cgroup(parse_cgroup(next));
        break;
    case PERF_RECORD_LOST:
        trouble()[counter::lost_samples] += parse_lost_count(next);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        trouble()[counter::hardware_drops] += parse_lost_count(next);
        break;
    case PERF_RECORD_THROTTLE:
        ++trouble()[counter::throttles];
        break;
    default:
        break;
    }
}

code_place converter::place_of(const sample_record& sample, u16 cpu_mode, const process* owner)
{
    if (cpu_mode == PERF_RECORD_MISC_KERNEL)
        return kernel_.locate(sample.ip);
    if (cpu_mode != PERF_RECORD_MISC_USER)
        return {guest_.get(), {}};
    if (!owner)
        return user_.unmapped();
    code_place place = user_.locate(*owner, sample.ip);
    if (!place.image) {
        processes_.seek_missing_code(*owner);
        place = user_.locate(*owner, sample.ip);
    }
    return place.image ? place : user_.unmapped();
}

tally converter::amount_of(const sample_record& sample, const record_origin& from) const
{
    if (from.event < how_.weights.size() && how_.weights[from.event].is_set())
        return {1, value_of_hit(how_.weights[from.event], sample, from.layout)};
    const event& sampled = how_.events[from.event];
    return sampled.weighted ? tally{1, sample.period} : sampled.tally_of(1);
}

converter::found_stack converter::add_callers(const caller_finder::sampled_task& task)
{
    found_stack found{callers_.add_callers(task, frames_)};
    if (!scripts_ || !task.owner || frames_.empty())
        return found;
    const u32 event = task.from.event;
    found.counted_frame = scripts_->add_frames(
        {task.sample, event, how_.runs_script_program[event], *task.owner, frames_, found.end}, trouble());
    const size_t most_frames = std::max<size_t>(how_.chosen.callgraph_depth, found.counted_frame + 1);
    if (frames_.size() > most_frames) {
        frames_.resize(most_frames);
        found.end = stack_end::too_deep;
    }
    return found;
}

void converter::keep_wait_stack(const sample_record& sample, const record_origin& from)
{
    const bool is_member = sample.pid > 0 && (!job_ || job_->is_member(sample.pid));
    if (!is_member || from.fill > ring_fill_that_sheds)
        return;
    const process& owner = processes_.for_sample(sample.pid, sample.time);
    frames_.assign(1, kernel_.locate(sample.ip));
    const stack_end end = add_callers({sample, from, &owner, /*in_kernel=*/true}).end;
    if (frames_.empty())
        frames_.push_back(kernel_.locate(sample.ip));
    waits()->on_stack(sample, owner, frames_, end);
}

void converter::count_sample(const sample_record& sample, u16 cpu_mode, const record_origin& from)
{
    if (job_ && !job_->is_member(sample.pid))
        return;
    const bool is_cpu_part_of_wall = from.event == how_.tracing.cpu_time_event && waits();
    const u32 times = is_cpu_part_of_wall ? waits()->on_cpu_sample(sample, how_.events[from.event]) : 1;
    if (times == 0)
        return;
    if (from.fill > ring_fill_that_sheds && !how_.events[from.event].has_every_occurrence()) {
        ++trouble()[counter::shed_samples];
        return;
    }
    const bool in_kernel = cpu_mode == PERF_RECORD_MISC_KERNEL;
    const process* owner = sample.pid > 0 ? &processes_.for_sample(sample.pid, sample.time) : nullptr;

    frames_.assign(1, place_of(sample, cpu_mode, owner));
    if (!filter_.admits(*frames_[0].image, owner)) {
        ++trouble()[counter::filtered_samples];
        return;
    }
    const found_stack stack =
        how_.chosen.callgraph_depth != 0 ? add_callers({sample, from, owner, in_kernel}) : found_stack();

    const bool is_idle_task = in_kernel && sample.pid == 0;
    const bool is_idle = is_idle_task && !how_.chosen.include_idle && kernel_.is_idle(sample.ip);
    const std::string_view state = is_cpu_part_of_wall ? wait_state::running : "";
    const u32 context =
        contexts_.number_of({sample, owner, from.event, is_idle, state}, builder_.samples().contexts);
    const tally amount = amount_of(sample, from);
    static const std::shared_ptr<jit_code> no_jit;
    for (u32 counted = 0; counted < times; ++counted)
        builder_.count({context, amount, sample.time, is_idle, frames_, stack.end, stack.counted_frame},
                       owner ? owner->jit : no_jit);
}

finished_samples converter::take(bool is_last)
{
    if (is_last) {
        images_.wait_for_late_files();
        kernel_.wait_for_module_symbols();
    }
    begin_pass(); // so that the JIT code of processes that have ended is retired
    const u64 first_sample = builder_.first_sample();
    finished_samples done = builder_.take(is_last);
    contexts_.begin_interval();
    processes_.sweep();
    if (scripts_)
        scripts_->watcher().sweep(processes_);
    images_.end_interval(first_sample);
    return done;
}

} // namespace op
