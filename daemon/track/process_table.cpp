#include "daemon/track/process_table.h"

#include "daemon/jit/jit_source.h"
#include "daemon/track/mapped_file.h"
#include "libutil++/proc/maps.h"

namespace op {
namespace {

/// A JIT compiler makes anonymous mappings all the time; only a process's first few are suspected of being
/// moved text.
constexpr u32 most_suspect_mappings = 16;

bool is_jitdump_name(std::string_view name)
{
    return name.ends_with(".dump") && base_name(name).starts_with("jit-");
}

void catch_up_with_snapshot(process& p, u64 time)
{
    if (!p.awaited_code || time < p.awaited_code->time)
        return;
    p.code = std::move(p.awaited_code->code);
    p.awaited_code.reset();
}

} // namespace

process* process_table::find(i32 pid)
{
    const auto found = processes_.find(pid);
    return found == processes_.end() ? nullptr : &found->second;
}

void process_table::retire_jit(process& p)
{
    if (p.jit)
        finished_jits_.push_back(std::exchange(p.jit, {}));
}

void process_table::forget(i32 pid)
{
    if (process* p = find(pid))
        retire_jit(*p);
    processes_.erase(pid);
}

process& process_table::start_afresh(i32 pid)
{
    process& p = processes_[pid];
    retire_jit(p);
    return p = process{pid, ++serial_};
}

process& process_table::find_or_scan(i32 pid)
{
    if (process* known = find(pid))
        return *known;
    if (!gap_end_)
        return scan(pid);
    process& missed = start_afresh(pid);
    read_after_gap(missed);
    return missed;
}

void process_table::end(process& p)
{
    if (p.ended_in_pass == 0)
        ended_.push_back(p.pid);
    p.ended_in_pass = pass_;
    if (p.jit)
        p.jit->note_writer_ended();
}

process& process_table::scan(i32 pid)
{
    process& p = start_afresh(pid);
    if (system_.is_none())
        return p;
    for (const std::string& task : list_folder(system_.task_path(pid, "task"))) {
        const std::string name = system_.task_text(pid, strf("task/{}/comm", task));
        p.threads[static_cast<i32>(parse_number(task).value_or(0))] = name.substr(0, name.size() - 1);
    }
    if (p.threads.empty()) {
        end(p);
        return p;
    }
    p.name = p.threads.contains(pid) ? p.threads[pid] : "";
    p.app = without_deleted(link_target(system_.task_path(p.live_task(), "exe")));
    read_mappings(p, true);
    return p;
}

void process_table::scan_all()
{
    for (const std::string& name : list_folder(system_.path("/proc")))
        if (const auto pid = parse_number(name))
            scan(static_cast<i32>(*pid));
}

/// Unless they `replace` what is known, only news is taken: code in a gap, or anonymous code where a file
/// was.
void process_table::read_mappings(process& p, bool replace)
{
    p.scanned_in_pass = pass_;
    const i32 task = p.live_task();
    const std::vector<maps_entry> entries = parse_maps(system_.task_text(task, "maps"));
    if (replace && !entries.empty())
        p.code.clear();
    else if (!replace && without_deleted(link_target(system_.task_path(task, "exe"))) != p.app)
        return; // /proc is ahead of the records, by an exec
    for (const maps_entry& e : entries) {
        bool over_file = false, known = false;
        p.code.overlapping(e.start.value, e.end.value, [&](auto& range) {
            known = true;
            over_file =
                over_file || (range.value.image && range.value.image->described.kind == image_kind::file);
        });
        if (e.executable &&
            (!known || (e.name.empty() && over_file) || (e.name.empty() && !p.code.find(e.end.value - 1))))
            add_mapping(p, {p.pid, task, e.start, e.end, e.offset, e.device, e.inode, {}, e.name}, 0);
    }
}

void process_table::add_mapping(process& p, const mapping_record& m, i64 mapped_at)
{
    const bool is_dump = is_jitdump_name(without_deleted(m.name));
    mapping added{is_dump ? nullptr : images_.image_for(m, mapped_at, pass_), m.start.value - m.offset.value};
    if (added.image && added.image->described.kind != image_kind::file)
        added.bias = m.start.value; // old kernels give a special page's address as its offset
    if (!added.image) {
        if (!p.jit)
            p.jit = std::make_shared<jit_source>(system_, p, monotonic_clock);
        if (is_dump)
            return p.jit->use_dump(open_mapped_file(system_, m).fd);
        if (p.anonymous_mappings++ < most_suspect_mappings && !system_.is_none()) {
            added.copy = std::make_shared<copied_text>();
            p.rechecks_due = mapped_at != 0 ? 4 : p.rechecks_due;
        }
    }
    p.code.assign(m.start.value, m.end.value, std::move(added));
}

void process_table::on_mapping(const mapping_record& m, u64 time, i64 mapped_at)
{
    if (!m.executable)
        return;
    process& p = find_or_scan(m.pid);
    // At a set-ID exec the kernel reports an exit as it takes the task's events away, and the task lives on.
    if (p.awaits_executable && p.threads.empty()) {
        p.threads[m.tid] = p.name;
        p.ended_in_pass = 0;
    }
    catch_up_with_snapshot(p, time);
    // A lost record may have replaced it, and /proc has been read since.
    const bool is_from_the_gap = p.awaited_code && time <= gap_end_;
    if (is_from_the_gap)
        return;
    const std::string_view name = without_deleted(m.name);
    if (name.starts_with('/') && !name.starts_with("//")) {
        const bool named_alike = !p.name.empty() && base_name(name).starts_with(p.name);
        const bool is_library = base_name(name).find(".so") != std::string_view::npos;
        if (p.awaits_executable || (p.may_have_execed && named_alike) || (p.app.empty() && !is_library)) {
            p.app = name;
            p.serial = ++serial_;
            p.may_have_execed = false;
        }
        p.awaits_executable = false;
    }
    add_mapping(p, m, mapped_at);
}

void process_table::on_fork(i32 pid, i32 tid, i32 parent_pid, i32 parent_tid, u64 time)
{
    process& parent = find_or_scan(parent_pid);
    catch_up_with_snapshot(parent, time);
    const auto thread = parent.threads.find(parent_tid);
    const std::string name = thread != parent.threads.end() ? thread->second : parent.name;
    if (pid == parent_pid || pid != tid) {
        find_or_scan(pid).threads.try_emplace(tid, name);
        return;
    }
    process& child = start_afresh(pid);
    child.app = parent.app;
    child.code = parent.code;
    child.is_stale = parent.is_stale || parent.awaited_code.has_value();
    child.parent = parent_pid;
    child.fork_time = time;
    if ((child.parents_jit = parent.jit)) {
        parent.jit->catch_up(pass_);
        child.parents_functions = parent.jit->functions_so_far();
    }
    child.threads[tid] = child.name = name;
}

void process_table::on_exit(i32 pid, i32 tid)
{
    process* p = find(pid);
    if (p && p->threads.erase(tid) != 0 && p->threads.empty())
        end(*p);
}

void process_table::on_name(i32 pid, i32 tid, std::string_view name, bool is_exec, bool exec_is_marked,
                            u64 time)
{
    const process* before = find(pid);
    std::string old_app = before ? before->app : "";
    const i32 parent = before ? before->parent : 0;
    process& p = is_exec ? start_afresh(pid) : find_or_scan(pid);
    if (is_exec) {
        p.app = std::move(old_app); // until the new program is mapped
        p.parent = parent;
        p.awaits_executable = true;
        p.is_stale = time <= gap_end_;
    }
    p.may_have_execed = !exec_is_marked && pid == tid;
    p.threads[tid] = name;
    p.name = pid == tid ? name : p.name;
    p.serial = ++serial_;
}

void process_table::refresh(process& p, runtime_address sampled, u64 time)
{
    constexpr u64 passes_between_looks = 10;
    catch_up_with_snapshot(p, time);
    if (p.is_stale) {
        read_after_gap(p);
    } else if (p.awaited_code) {
        return;
    } else if (p.rechecks_due != 0 && p.scanned_in_pass != pass_) { // mremap() moves code without a record
        --p.rechecks_due;
        read_mappings(p, false);
    } else if (sampled.value != 0 &&
               (p.scanned_in_pass == 0 || pass_ - p.scanned_in_pass >= passes_between_looks) &&
               !p.code.find(sampled.value) && !system_.is_none()) {
        read_mappings(p, false);
    }
}

void process_table::next_pass(const std::function<void(const std::shared_ptr<jit_source>&)>& on_finished)
{
    ++pass_;
    std::erase_if(ended_, [&](i32 pid) {
        process* p = find(pid);
        if (!p || p->ended_in_pass == 0)
            return true;
        if (pass_ - p->ended_in_pass < 3)
            return false;
        forget(pid);
        return true;
    });
    for (const auto& jit : std::exchange(finished_jits_, {}))
        on_finished(jit);
    read_some_stale();
}

void process_table::sweep()
{
    for (auto& [pid, p] : processes_)
        if (!system_.is_none() && p.ended_in_pass == 0 && !path_exists(system_.task_path(pid, "")))
            end(p);
}

} // namespace op
