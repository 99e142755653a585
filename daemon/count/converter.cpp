#include "daemon/count/converter.h"

namespace op {
namespace {

constexpr double fill_that_sheds = 0.92; // of a ring

} // namespace

converter::converter(conversion how, const system_view& system, kernel_space kernel)
    : how_(std::move(how)), system_(system),
      images_(system, {how_.most_open_files, how_.chosen.callgraph_depth != 0, how_.chosen.session_dir},
              how_.finder),
      processes_(system, images_), user_(system, images_, processes_), kernel_(std::move(kernel)),
      contexts_(how_.chosen, system), builder_(how_.chosen.callgraph_depth != 0, how_.on_file_sampled),
      guest_(unknown_image("(guest)", "it ran in a virtual machine or a hypervisor; profile from inside"))
{
    user_.vector_page = kernel_cpu_.vector_page_of_programs();
}

void converter::begin_pass(i64 wall_offset)
{
    wall_offset_ = wall_offset;
    kernel_.begin_pass();
    processes_.next_pass([&](auto& jit) { builder_.settle(jit, processes_.pass()); });
    if (how_.chosen.callgraph_depth != 0 && processes_.pass() % 64 == 0)
        images_.trim_unwind_tables(how_.unwind_cache_bytes);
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

void converter::receive(const record& r, const record_origin& from)
{
    if (job_ && !job_->admits(r))
        return;
    byte_reader in = native_reader(r.body);
    switch (r.type) {
    case PERF_RECORD_SAMPLE:
        return count_sample(parse_sample(r, from.layout), r.cpu_mode(), from);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2: {
        processes_.monotonic_clock = from.layout.monotonic_clock;
        // Without a clock to compare, the mapping counts as made in the future: opened at once, and never
        // doubted.
        const i64 mapped_at = wall_offset_ == 0 ? 0
                              : from.layout.monotonic_clock
                                  ? static_cast<i64>(time_of(r, from.layout)) + wall_offset_
                                  : INT64_MAX;
        return processes_.on_mapping(parse_mapping(r), time_of(r, from.layout), mapped_at);
    }
    case PERF_RECORD_COMM: {
        const i32 pid = in.get<i32>(), tid = in.get<i32>();
        return processes_.on_name(pid, tid, in.c_string(), (r.misc & PERF_RECORD_MISC_COMM_EXEC) != 0,
                                  from.layout.marks_exec, time_of(r, from.layout));
    }
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT: {
        const i32 pid = in.get<i32>(), parent = in.get<i32>(), tid = in.get<i32>(),
                  parent_tid = in.get<i32>();
        if (r.type == PERF_RECORD_EXIT)
            return processes_.on_exit(pid, tid);
        // perf marks the forks that it makes up for running processes, whose mappings it then lists itself.
        const bool made_up = (r.misc & PERF_RECORD_MISC_FORK_EXEC) != 0;
        return processes_.on_fork(pid, tid, made_up ? pid : parent, parent_tid, time_of(r, from.layout));
    }
    case PERF_RECORD_KSYMBOL: {
        const u64 address = in.get<u64>(), size = in.get<u32>();
        const bool is_removal = (in.skip(2).get<u16>() & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0;
        return kernel_.on_ksymbol(address, size, in.c_string(), is_removal);
    }
    case PERF_RECORD_CGROUP: {
        const u64 id = in.get<u64>();
        return contexts_.cgroups().add(id, in.c_string());
    }
    case PERF_RECORD_LOST:
        trouble()[counter::lost_samples] += in.skip(8).get<u64>();
        return;
    case PERF_RECORD_LOST_SAMPLES:
        trouble()[counter::hardware_drops] += in.get<u64>();
        return;
    case PERF_RECORD_THROTTLE:
        ++trouble()[counter::throttles];
        return;
    default:
        return;
    }
}

bool converter::passes_filter(live_image& image, const process* p) const
{
    const strings& wanted = how_.chosen.image_filter;
    const auto matches = [&](const std::string& path) {
        return any_glob_matches(wanted, path) || any_glob_matches(wanted, std::string(base_name(path)));
    };
    if (!image.passes_filter)
        image.passes_filter = matches(image.described.name);
    const bool follows_app =
        image.described.is_kernel_code() ? how_.chosen.separate_kernel : how_.chosen.separate_lib;
    return *image.passes_filter || (follows_app && p && matches(p->app));
}

void converter::count_sample(const sample_record& s, u16 cpu_mode, const record_origin& from)
{
    const bool in_kernel = cpu_mode == PERF_RECORD_MISC_KERNEL;
    process* p = s.pid > 0 ? processes_.find(s.pid) : nullptr;
    if (!p && job_ && !job_->is_missed_member(s.pid))
        return;
    if (from.fill > fill_that_sheds) {
        ++trouble()[counter::shed_samples];
        return;
    }
    if (!p && s.pid > 0)
        p = &processes_.find_or_scan(s.pid);
    if (p)
        processes_.refresh(*p, in_kernel ? runtime_address() : s.ip, s.time);

    code_place place{guest_.get(), {}};
    if (in_kernel)
        place = kernel_.locate(s.ip);
    else if (cpu_mode == PERF_RECORD_MISC_USER && (!p || !(place = user_.locate(*p, s.ip)).image))
        place = user_.unmapped();
    if (!how_.chosen.image_filter.empty() && !passes_filter(*place.image, p)) {
        ++trouble()[counter::filtered_samples];
        return;
    }
    const bool idle = how_.separate_idle && in_kernel && s.pid == 0 && kernel_.is_idle(s.ip);
    frames_.assign(1, place);
    const stack_end end =
        how_.chosen.callgraph_depth != 0 ? add_callers(s, in_kernel, p, from) : stack_end::whole;
    const event& sampled = how_.events[from.event];
    const tally amount = sampled.weighted ? tally{1, s.period} : sampled.tally_of(1);
    static const std::shared_ptr<jit_source> no_jit;
    builder_.count(contexts_.number_of(s, p, from.event, idle, builder_.samples().contexts), amount, frames_,
                   end, p ? p->jit : no_jit, s.time, processes_.pass());
}

finished_samples converter::take()
{
    begin_pass(wall_offset_); // so that JIT files are read once more
    finished_samples done = builder_.take(processes_.pass());
    contexts_.begin_interval();
    processes_.sweep();
    // An open file keeps its room on the disk when it is deleted, so only the system's own stay open for
    // their next run.
    images_.forget_unmapped([&](const live_image& image) {
        return builder_.was_in_last_interval(image) && is_system_path(image.described.name);
    });
    images_.begin_interval();
    return done;
}

} // namespace op
