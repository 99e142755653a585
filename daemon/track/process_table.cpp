// How a process table follows the records.
#include "daemon/track/process_table.h"

#include "daemon/track/copied_text.h"
#include "daemon/track/mapped_file.h"

namespace op {
namespace {

/// A JIT compiler makes anonymous mappings all the time; only a process's first few are suspected of being
/// copies of a file's code.
constexpr u32 most_suspect_mappings = 16;
/// A program may move such a copy over the original with mremap(), of which the kernel writes no record.
constexpr u32 rereads_after_suspect_mapping = 4;
/// For how long a task may still be sampled after its EXIT record.
constexpr u64 passes_after_exit = 3;

bool is_jitdump_name(std::string_view name)
{
    return name.ends_with(".dump") && base_name(name).starts_with("jit-");
}

} // namespace

void process_table::tracked_process::take_snapshot_if_due(u64 time)
{
    if (!awaited_code || time < awaited_code->time)
        return;
    code = std::move(awaited_code->code);
    awaited_code.reset();
}

process_table::tracked_process* process_table::find_tracked(i32 pid)
{
    tracked_process*& recent = recently_found_[static_cast<u32>(pid) % recently_found_.size()];
    if (recent && recent->pid == pid)
        return recent;
    const auto found = processes_.find(pid);
    if (found == processes_.end())
        return nullptr;
    recent = &found->second;
    return recent;
}

jit_code& process_table::jit_of(const process& owner)
{
    if (owner.jit)
        return *owner.jit;
    tracked_process& tracked = processes_.at(owner.pid);
    jit_source names(system_, {tracked.pid, tracked.live_task(), tracked.parent}, has_monotonic_clock_,
                     jit_budget_, std::exchange(tracked.inherited, {}));
    const image_pointer image = std::make_shared<live_image>(names.description());
    tracked.jit = std::make_shared<jit_code>(jit_code{image, std::move(names)});
    return *tracked.jit;
}

void process_table::retire_jit(tracked_process& owner)
{
    if (owner.jit)
        finished_jits_.push_back(std::exchange(owner.jit, {}));
}

void process_table::forget(i32 pid)
{
    if (tracked_process* known = find_tracked(pid))
        retire_jit(*known);
    recently_found_[static_cast<u32>(pid) % recently_found_.size()] = nullptr;
    processes_.erase(pid);
}

process_table::tracked_process& process_table::start_afresh(i32 pid)
{
    tracked_process& fresh = processes_[pid];
    retire_jit(fresh);
    fresh = {};
    fresh.pid = pid;
    fresh.id = fresh.names_version = ++last_serial_;
    return fresh;
}

void process_table::mark_ended(tracked_process& ended)
{
    if (ended.ended_in_pass == 0)
        ended_processes_.push_back(ended.pid);
    ended.ended_in_pass = pass_;
    if (ended.jit)
        ended.jit->names.note_writer_ended();
}

/// `mapped_at` is the time in the mapping's record; a mapping that was read from /proc has none.
void process_table::add_mapping(tracked_process& owner, const mapping_record& mapped,
                                std::optional<u64> mapped_at)
{
    // A JIT compiler maps its jitdump only to announce it.
    if (is_jitdump_name(without_deleted(mapped.name)))
        return jit_of(owner).names.use_dump(start_opening_mapped_file(system_, mapped), mapped.name);

    mapping added{images_.image_for(mapped, mapped_at), mapped.start.value - mapped.offset.value};
    if (added.image && added.image->described.kind != image_kind::file)
        added.bias = mapped.start.value; // old kernels give a special page's address as its offset
    if (!added.image) {
        jit_of(owner); // now, while the process's /tmp can still be reached
        if (owner.anonymous_mappings < most_suspect_mappings) {
            ++owner.anonymous_mappings;
            added.copy = std::make_shared<copied_text>();
            if (mapped_at)
                owner.rereads_due = rereads_after_suspect_mapping;
        }
    }
    owner.code.edit().assign(mapped.start.value, mapped.end.value, added);

    const bool may_be_archive = added.image && added.image->described.name != owner.app;
    if (may_be_archive)
        for (const image_registry::mapped_member& member : images_.members_mapped(added.image, mapped))
            owner.code.edit().assign(member.start.value, member.end.value, {member.image, member.bias});
}

/// No record names a process's executable. It is the first file that is mapped after an exec.
void process_table::note_mapped_file(tracked_process& owner, std::string_view path)
{
    const bool has_process_name = !owner.name.empty() && base_name(path).starts_with(owner.name);
    const bool is_library = base_name(path).find(".so") != std::string_view::npos;
    const bool follows_unmarked_exec = owner.may_have_execed && has_process_name;
    const bool is_first_program_seen = owner.app.empty() && !is_library;
    if (owner.awaits_executable || follows_unmarked_exec || is_first_program_seen) {
        owner.app = path;
        owner.names_version = ++last_serial_;
        owner.may_have_execed = false;
    }
    owner.awaits_executable = false;
}

void process_table::on_mapping(const mapping_record& mapped, u64 time)
{
    if (!mapped.executable)
        return;
    tracked_process& owner = find_or_read(mapped.pid);
    // At a set-ID exec the kernel reports an exit as it takes the task's events away, and the task lives on.
    if (owner.awaits_executable && owner.threads.empty()) {
        owner.threads[mapped.tid] = owner.name;
        owner.ended_in_pass = 0;
    }
    owner.take_snapshot_if_due(time);
    // A lost record may have replaced it, and /proc has been read since.
    const bool is_from_the_gap = owner.awaited_code && time <= gap_end_;
    if (is_from_the_gap)
        return;
    const std::string_view name = without_deleted(mapped.name);
    const bool is_file = name.starts_with('/') && !name.starts_with("//");
    if (is_file)
        note_mapped_file(owner, name);
    add_mapping(owner, mapped, time);
}

void process_table::on_fork(const task_record& child, u64 time)
{
    tracked_process& parent = find_or_read(child.parent_pid);
    parent.take_snapshot_if_due(time);
    const std::string_view parents_name = parent.name_of_thread(child.parent_tid);
    const std::string name = parents_name.empty() ? parent.name : std::string(parents_name);

    const bool is_new_process = child.is_main_thread() && child.pid != child.parent_pid;
    if (!is_new_process) {
        tracked_process& owner = find_or_read(child.pid);
        owner.threads.try_emplace(child.tid, name);
        owner.names_version = ++last_serial_; // an earlier thread may have had this id
        return;
    }
    tracked_process& forked = start_afresh(child.pid);
    forked.app = parent.app;
    forked.name = name;
    forked.threads[child.tid] = name;
    forked.code = parent.code;
    forked.parent = child.parent_pid;
    forked.is_stale = parent.is_stale || parent.awaited_code.has_value();
    forked.inherited = parent.jit ? parent.jit->names.bequeath(time, pass_) : parent.inherited;
}

void process_table::on_exit(const task_record& ended)
{
    tracked_process* owner = find_tracked(ended.pid);
    if (!owner || !owner->threads.contains(ended.tid))
        return;
    owner->ended_threads[ended.tid] = std::move(owner->threads.extract(ended.tid).mapped());
    ended_threads_.push_back({ended.pid, ended.tid, pass_});
    if (owner->threads.empty())
        mark_ended(*owner);
}

void process_table::on_name(const name_record& renamed, bool kernel_marks_exec, u64 time)
{
    if (renamed.is_exec) {
        const tracked_process* before = find_tracked(renamed.pid);
        std::string old_app = before ? before->app : "";
        const i32 parent = before ? before->parent : 0;
        tracked_process& after = start_afresh(renamed.pid);
        after.app = std::move(old_app); // until the new program is mapped
        after.parent = parent;
        after.awaits_executable = true;
        after.is_stale = time <= gap_end_;
    }
    tracked_process& owner = find_or_read(renamed.pid);
    const bool is_main_thread = renamed.pid == renamed.tid;
    owner.may_have_execed = is_main_thread && !kernel_marks_exec;
    owner.threads[renamed.tid] = renamed.name;
    if (is_main_thread)
        owner.name = renamed.name;
    owner.names_version = ++last_serial_;
}

std::vector<std::shared_ptr<jit_code>> process_table::next_pass()
{
    ++pass_;
    while (!ended_threads_.empty() && pass_ - ended_threads_.front().pass >= passes_after_exit) {
        if (tracked_process* owner = find_tracked(ended_threads_.front().pid))
            owner->ended_threads.erase(ended_threads_.front().tid);
        ended_threads_.pop_front();
    }
    for (const i32 pid : std::exchange(ended_processes_, {})) {
        const tracked_process* ended = find_tracked(pid);
        if (!ended || ended->ended_in_pass == 0) // its pid is in use again
            continue;
        if (pass_ - ended->ended_in_pass >= passes_after_exit)
            forget(pid);
        else
            ended_processes_.push_back(pid);
    }
    std::vector<std::shared_ptr<jit_code>> finished = std::exchange(finished_jits_, {});
    read_some_stale();
    return finished;
}

} // namespace op
