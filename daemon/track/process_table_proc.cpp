// How a process table reads /proc where there are no records: before the collector's start, and after a loss.
#include "daemon/track/mapped_file.h"
#include "daemon/track/process_table.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/maps.h"

namespace op {
namespace {

/// The program, the C library, the loader and the vDSO stay until the next exec. Any other library may have
/// been unloaded and loaded again, with something else at its addresses in between.
bool cannot_be_unloaded(const image& mapped, const std::string& program)
{
    const std::string_view name = base_name(mapped.name);
    const bool is_c_runtime = name.starts_with("libc.so") || name.starts_with("libc-2.") ||
                              name.starts_with("ld-linux") || name.starts_with("ld-2.") ||
                              name.starts_with("ld-musl");
    return mapped.name == program || is_c_runtime || mapped.name.starts_with('[');
}

/// The mappings that were certainly in place all through a gap.
code_mappings lasting_code(const range_map<mapping>& before, const range_map<mapping>& after,
                           const std::string& program)
{
    code_mappings lasting;
    before.overlapping(0, UINT64_MAX, [&](const auto& old) {
        const auto* now = after.find(old.start);
        const bool is_unchanged =
            now && now->value.image == old.value.image && now->value.bias == old.value.bias;
        if (is_unchanged && old.value.image && cannot_be_unloaded(old.value.image->described, program))
            lasting.edit().assign(old.start, std::min(old.end, now->end), old.value);
    });
    return lasting;
}

/// Whether /proc shows code that the records missed: in a hole, or anonymous code that has grown or been
/// moved over a file's.
bool is_news(const maps_entry& entry, const range_map<mapping>& code)
{
    bool overlaps_known = false, overlaps_file = false;
    code.overlapping(entry.start.value, entry.end.value, [&](const auto& range) {
        overlaps_known = true;
        if (range.value.image && range.value.image->described.kind == image_kind::file)
            overlaps_file = true;
    });
    const bool is_anonymous = entry.name.empty();
    const bool has_grown = !code.find(entry.end.value - 1);
    return !overlaps_known || (is_anonymous && (overlaps_file || has_grown));
}

} // namespace

/// False where there is no /proc to ask, as for a recording.
bool process_table::proc_shows_it_ended(i32 pid) const
{
    return !path_exists(system_.task_path(pid, "")) && is_folder(system_.path("/proc"));
}

process_table::tracked_process& process_table::find_or_read(i32 pid)
{
    if (tracked_process* known = find_tracked(pid))
        return *known;
    if (!gap_end_)
        return read_process(pid);
    tracked_process& missed = start_afresh(pid);
    read_after_gap(missed);
    return missed;
}

process_table::tracked_process& process_table::read_process(i32 pid)
{
    tracked_process& found = start_afresh(pid);
    for (const std::string& task : list_folder(system_.task_path(pid, "task"))) {
        const std::string line = system_.task_text(pid, strf("task/{}/comm", task));
        const auto tid = static_cast<i32>(parse_number(task).value_or(0));
        found.threads[tid] = line.substr(0, line.size() - 1);
    }
    if (found.threads.empty()) {
        if (proc_shows_it_ended(pid))
            mark_ended(found);
        return found;
    }
    found.name = found.name_of_thread(pid);
    found.app = executable_of(system_, found.live_task());
    read_all_mappings(found);
    return found;
}

void process_table::scan_all()
{
    for (const std::string& name : list_folder(system_.path("/proc")))
        if (const std::optional<u64> pid = parse_number(name))
            read_process(static_cast<i32>(*pid));
}

void process_table::read_all_mappings(tracked_process& owner)
{
    owner.maps_read_in_pass = pass_;
    const i32 task = owner.live_task();
    for (const maps_entry& entry : parse_maps(system_.task_text(task, "maps")))
        if (entry.executable)
            add_mapping(owner, as_mapping_record(entry, owner.pid, task), std::nullopt);
}

void process_table::read_new_mappings(tracked_process& owner)
{
    owner.maps_read_in_pass = pass_;
    const i32 task = owner.live_task();
    const std::vector<maps_entry> entries = parse_maps(system_.task_text(task, "maps"));
    const bool is_ahead_by_an_exec = executable_of(system_, task) != owner.app;
    if (is_ahead_by_an_exec)
        return;
    for (const maps_entry& entry : entries)
        if (entry.executable && is_news(entry, owner.code.get()))
            add_mapping(owner, as_mapping_record(entry, owner.pid, task), std::nullopt);
}

const process& process_table::for_sample(i32 pid, u64 time)
{
    tracked_process& sampled = find_or_read(pid);
    sampled.take_snapshot_if_due(time);
    if (sampled.is_stale)
        read_after_gap(sampled);
    const bool is_reread_due = sampled.rereads_due != 0 && sampled.maps_read_in_pass != pass_;
    if (is_reread_due && !sampled.awaited_code) {
        --sampled.rereads_due;
        read_new_mappings(sampled);
    }
    return sampled;
}

void process_table::seek_missing_code(const process& sampled)
{
    constexpr u64 passes_between_looks = 10;
    tracked_process& tracked = processes_.at(sampled.pid);
    const bool was_read_lately =
        tracked.maps_read_in_pass != 0 && pass_ - tracked.maps_read_in_pass < passes_between_looks;
    if (!was_read_lately && !tracked.awaited_code)
        read_new_mappings(tracked);
}

void process_table::sweep()
{
    for (auto& [pid, known] : processes_)
        if (known.ended_in_pass == 0 && proc_shows_it_ended(pid))
            mark_ended(known);
}

void process_table::on_gap(u64 end)
{
    gap_end_ = end;
    clock_offset_ = static_cast<i64>(end) - monotonic_now();
    may_have_stale_ = true;
    for (auto& [pid, known] : processes_)
        known.is_stale = true;
}

void process_table::read_after_gap(tracked_process& stale)
{
    const auto now = static_cast<u64>(monotonic_now() + clock_offset_);
    tracked_process before = std::exchange(stale, {});
    tracked_process& after = read_process(before.pid); // the same object as `stale`
    const bool has_ended = after.app.empty();
    const bool is_same_program = after.app == before.app;
    after.parent = before.parent;
    after.awaited_code = {now, std::exchange(after.code, {})};
    if (is_same_program)
        after.code = lasting_code(before.code.get(), after.awaited_code->code.get(), after.app);
    if (has_ended)
        after.app = before.app;
    if (before.jit && (is_same_program || has_ended))
        after.jit = std::move(before.jit);
    retire_jit(before);
}

/// A process that is read again only at its next sample would lose the names of its first few.
void process_table::read_some_stale()
{
    constexpr size_t most_in_a_pass = 32;
    if (!may_have_stale_)
        return;
    size_t count = 0;
    for (auto& [pid, known] : processes_) {
        if (!known.is_stale)
            continue;
        if (count == most_in_a_pass)
            return;
        ++count;
        read_after_gap(known);
    }
    may_have_stale_ = false;
}

} // namespace op
