#include "daemon/count/process_labels.h"

#include "daemon/track/cgroups.h"
#include "daemon/track/mapped_file.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

constexpr u64 first_reading_period = 100 * millisecond, longest_reading_period = second;
constexpr size_t longest_command_label = 1024;

std::string command_line_of(const system_view& system, i32 task)
{
    std::string words = system.command_line(task, longest_command_label);
    std::replace(words.begin(), words.end(), '\0', ' ');
    return std::string(trim(words));
}

} // namespace

/// Nothing if /proc no longer shows the task.
std::optional<label_set> process_labels::read(const process& sampled, i32 task, bool with_cgroup)
{
    if (!system_.may_have_task(task)) // most short-lived processes have gone by now
        return std::nullopt;
    // The folder's owner is the effective user. Only its entries pass to root when a process drops
    // privileges.
    struct stat status {};
    if (stat(system_.task_path(task, "").c_str(), &status) != 0)
        return std::nullopt;
    label_set labels;
    labels.set(label_key::user, users_.name_of(status.st_uid));
    if (with_cgroup)
        labels.set(label_key::cgroup, cgroup_of_task(system_, task));
    if (with_command_) {
        labels.set(label_key::command, command_line_of(system_, task));
        const bool has_exited_or_execed = executable_of(system_, task) != sampled.app;
        if (has_exited_or_execed)
            return std::nullopt;
    }
    return labels;
}

const process_labels::reading& process_labels::of(const process& sampled, u64 time, bool with_cgroup)
{
    reading& known = readings_[static_cast<u32>(sampled.pid) % readings_.size()];
    if (known.process_id != sampled.id)
        known = {sampled.id};
    if (time < known.good_until)
        return known;
    // /proc is ahead of the records, so any thread but the main one may have gone. That one stays listed
    // while the process lives, but shows no command line once it has exited.
    std::optional<label_set> now = read(sampled, sampled.pid, with_cgroup);
    if (!now && sampled.live_task() != sampled.pid)
        now = read(sampled, sampled.live_task(), with_cgroup);
    if (now && *now != known.labels) {
        known.labels = *now;
        known.version = ++last_version_;
    }
    const u64 period = std::max(known.next_period, first_reading_period);
    known.good_until = time + period;
    known.next_period = std::min(4 * period, longest_reading_period);
    return known;
}

} // namespace op
