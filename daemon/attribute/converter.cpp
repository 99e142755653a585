#include "daemon/attribute/converter.h"

namespace op {
namespace {

// Of a ring. Past the first, stacks are cut short; past the second, samples are dropped.
constexpr double fill_that_shortens = 0.6, fill_that_sheds = 0.92;
constexpr size_t frames_under_pressure = 16;

} // namespace

converter::converter(conversion how, const system_view& system, kernel_space kernel)
    : how_(std::move(how)), system_(system), images_(system, how_.most_open_files, how_.finder),
      processes_(system, images_), user_(system, images_, processes_), kernel_(std::move(kernel)),
      cgroups_(system), builder_(how_.events, how_.chosen.callgraph_depth != 0, how_.on_first_sample),
      guest_(unknown_image("(guest)", "it ran in a virtual machine or a hypervisor; profile from inside"))
{
    how_.known_only.resize(how_.events.size());
    user_.has_vector_page = how_.machine.starts_with("arm") || how_.machine == "aarch64";
}

void converter::begin_pass(i64 wall_offset)
{
    wall_offset_ = wall_offset;
    kernel_.begin_pass();
    processes_.next_pass([&](process& p) { builder_.settle(p.jit, processes_.pass()); });
    if (how_.chosen.callgraph_depth != 0 && processes_.pass() % 64 == 0)
        images_.trim_unwind_tables(how_.unwind_cache_bytes);
}

void converter::receive(const record& r, const record_origin& from)
{
    byte_reader in = native_reader(r.body);
    switch (r.type) {
    case PERF_RECORD_SAMPLE:
        return on_sample(r, from);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2: {
        processes_.monotonic_clock = from.layout.monotonic_clock;
        // Without a clock to compare, the mapping counts as made in the future: opened at once, and never
        // doubted.
        const i64 mapped_at = wall_offset_ == 0 ? 0
                              : from.layout.monotonic_clock
                                  ? static_cast<i64>(time_of(r, from.layout)) + wall_offset_
                                  : INT64_MAX;
        return processes_.on_mapping(parse_mapping(r), mapped_at);
    }
    case PERF_RECORD_COMM: {
        const i32 pid = in.get<i32>(), tid = in.get<i32>();
        return processes_.on_name(pid, tid, in.c_string(), (r.misc & PERF_RECORD_MISC_COMM_EXEC) != 0,
                                  from.layout.marks_exec);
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
        return cgroups_.add(id, in.c_string());
    }
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        trouble()[counter::lost_samples] += in.skip(r.type == PERF_RECORD_LOST ? 8 : 0).get<u64>();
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

u32 converter::context_of(const sample_record& s, const process* p, u32 event, bool idle)
{
    constexpr size_t most_cached_contexts = 8192;
    const settings& chosen = how_.chosen;
    const context_key key{p            ? p->serial
                          : s.pid == 0 ? 0
                                       : UINT64_MAX,
                          chosen.separate_cgroup ? s.cgroup : 0,
                          chosen.separate_thread ? s.tid : -1,
                          chosen.separate_cpu ? s.cpu : -1,
                          event,
                          idle};
    if (const auto known = contexts_.find(key); known != contexts_.end())
        return known->second;
    if (contexts_.size() >= most_cached_contexts)
        contexts_.clear();
    context c{event, chosen.separate_thread ? s.pid : -1, key.tid, key.cpu, idle, p ? p->app : ""};
    if (chosen.separate_thread || (c.app.empty() && chosen.callgraph_depth != 0))
        c.task = !p                           ? (s.pid == 0 ? "swapper" : "")
                 : p->threads.contains(s.tid) ? p->threads.at(s.tid)
                                              : p->name;
    if (chosen.separate_cgroup)
        c.cgroup = cgroups_.path_of(s.cgroup);
    return contexts_[key] = builder_.samples().contexts.add(c);
}

/// The kernel's own walk.
void converter::add_call_chain(const sample_record& s, bool in_kernel, process* p, bool with_user_part,
                               stack_end& end)
{
    constexpr size_t kernels_usual_limit = 127;
    u64 side = in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    bool first_of_side = true;
    size_t entries = 0;
    for (byte_reader in = native_reader(s.call_chain); !in.done();) {
        const u64 entry = in.get<u64>();
        if (entry >= PERF_CONTEXT_MAX) {
            side = entry;
            first_of_side = true;
            continue;
        }
        const bool is_call = !std::exchange(first_of_side, false);
        if (entries++ == 0 && (entry == s.ip.value || in_kernel == (side == PERF_CONTEXT_KERNEL)))
            continue; // the sample itself
        if (entry == 0 ||
            (side != PERF_CONTEXT_KERNEL && (side != PERF_CONTEXT_USER || !with_user_part || !p)))
            break;
        const runtime_address address(entry - (is_call ? 1 : 0));
        const code_place place =
            side == PERF_CONTEXT_KERNEL ? kernel_.locate(address) : user_.locate(*p, address);

        if (!place.image) { // the walk has run off the frame pointers
            end = stack_end::bad_frame;
            break;
        }
        frames_.push_back(place);
    }
    if (entries >= kernels_usual_limit && entries <= kernels_usual_limit + 1)
        end = stack_end::too_deep;
}

stack_end converter::add_callers(const sample_record& s, bool in_kernel, process* p,
                                 const record_origin& from)
{
    const size_t depth = how_.chosen.callgraph_depth;
    const bool has_copy = (from.layout.sample_type & PERF_SAMPLE_STACK_USER) != 0;
    // 32-bit ARM's walker expects a frame that compilers no longer make, and gives false callers.
    const bool walk_is_sound = !how_.machine.starts_with("arm");
    stack_end end = stack_end::whole;
    add_call_chain(s, in_kernel, p, !has_copy && walk_is_sound, end);
    if (!has_copy && !walk_is_sound && p && !p->app.empty())
        end = stack_end::no_unwind_data;
    const auto state = has_copy && p && !p->app.empty() && end == stack_end::whole &&
                               s.register_abi != PERF_SAMPLE_REGS_ABI_NONE
                           ? decode_registers(how_.machine, from.layout.user_registers,
                                              s.register_abi == PERF_SAMPLE_REGS_ABI_32, s.registers)
                           : std::nullopt;
    if (state && frames_.size() < depth + 1) {
        const bool pressure = from.fill > fill_that_shortens;
        const size_t before = frames_.size();
        const size_t room = depth - before + (in_kernel ? 0 : 1);
        end = user_.unwind_into(*p, *state, s, pressure ? std::min(room, frames_under_pressure) : room,
                                pressure, frames_);
        if (!in_kernel && frames_.size() > before) // the first is the sample itself
            frames_.erase(frames_.begin() + static_cast<std::ptrdiff_t>(before));
        if (pressure && end == stack_end::too_deep && room > frames_under_pressure)
            end = stack_end::overloaded;
    } else if (has_copy && end == stack_end::whole && (!in_kernel || (p && !p->app.empty()))) {
        end = stack_end::no_user_stack;
    }
    if (frames_.size() > depth) {
        frames_.resize(depth);
        end = stack_end::too_deep;
    }
    return end;
}

void converter::on_sample(const record& r, const record_origin& from)
{
    const sample_record s = parse_sample(r, from.layout);
    const bool in_kernel = r.cpu_mode() == PERF_RECORD_MISC_KERNEL;
    process* p = s.pid > 0 ? processes_.find(s.pid) : nullptr;
    if (!p && how_.known_only[from.event])
        return;
    if (from.fill > fill_that_sheds) {
        ++trouble()[counter::shed_samples];
        return;
    }
    if (!p && s.pid > 0)
        p = &processes_.scan(s.pid);
    if (p)
        processes_.refresh(*p, in_kernel ? runtime_address() : s.ip);

    code_place place{guest_.get(), {}};
    if (in_kernel)
        place = kernel_.locate(s.ip);
    else if (r.cpu_mode() == PERF_RECORD_MISC_USER && (!p || !(place = user_.locate(*p, s.ip)).image))
        place = user_.unmapped();
    if (!how_.chosen.image_filter.empty() && !passes_filter(*place.image, p)) {
        ++trouble()[counter::filtered_samples];
        return;
    }
    const bool idle = how_.separate_idle && in_kernel && s.pid == 0 && kernel_.is_idle(s.ip);
    frames_.assign(1, place);
    const stack_end end =
        how_.chosen.callgraph_depth != 0 ? add_callers(s, in_kernel, p, from) : stack_end::whole;
    static const std::shared_ptr<jit_source> no_jit;
    builder_.count(context_of(s, p, from.event, idle), {1, how_.events[from.event].weighted ? s.period : 1},
                   frames_, end, p ? p->jit : no_jit, s.time, processes_.pass());
}

finished_samples converter::take()
{
    begin_pass(wall_offset_); // so that JIT files are read once more
    finished_samples done = builder_.take(processes_.pass());
    contexts_.clear();
    processes_.sweep();
    // An open file keeps its file system from being unmounted, so only the system's own stay open for their
    // next run.
    images_.forget_unmapped([&](const live_image& image) {
        return builder_.was_in_last_interval(image) && is_system_path(image.described.name);
    });
    return done;
}

} // namespace op
