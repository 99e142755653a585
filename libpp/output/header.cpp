#include "libpp/output/header.h"

#include "libpp/output/event_lines.h"
#include "libpp/profile/events.h"
#include "libpp/select/times.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"

#include <cmath>
#include <set>

namespace op {
namespace {

/// The fields in which a profile's classes differ.
struct class_axes {
    explicit class_axes(const profile& sampled) : group(sampled.groups_are_columns)
    {
        const std::vector<sample_class>& classes = sampled.classes;
        for (const sample_class& one : classes) {
            event = event || one.event != classes[0].event;
            tid = tid || one.tid != classes[0].tid;
            tgid = tgid || one.tgid != classes[0].tgid;
            cpu = cpu || one.cpu != classes[0].cpu;
            cgroup = cgroup || one.cgroup != classes[0].cgroup;
        }
    }

    bool event = false;
    bool tid = false;
    bool tgid = false;
    bool cpu = false;
    bool cgroup = false;
    bool group; ///< also with a single group, so that its column is named
};

std::string class_number(i32 number)
{
    return number < 0 ? "all" : std::to_string(number);
}

/// Empty where only the event tells classes apart, since each event has its "Counted" line.
std::string class_line(const profile& sampled, const sample_class& described, const class_axes& axes)
{
    if (axes.group)
        return "Samples with " + sampled.group_title(described.group);
    if (axes.tid)
        return "Processes with a thread ID of " + class_number(described.tid);
    if (axes.tgid)
        return "Processes with a thread group ID of " + class_number(described.tgid);
    if (axes.cpu)
        return "Samples on CPU " + class_number(described.cpu);
    if (axes.cgroup)
        return "Processes in cgroup " + described.cgroup;
    return {};
}

std::string class_title(const profile& sampled, const sample_class& described, const class_axes& axes)
{
    if (axes.group)
        return sampled.group_title(described.group);
    if (axes.tid)
        return "tid:" + class_number(described.tid);
    if (axes.tgid)
        return "tgid:" + class_number(described.tgid);
    if (axes.cpu)
        return "cpu:" + class_number(described.cpu);
    if (axes.cgroup)
        return described.cgroup == "/" ? described.cgroup : std::string(base_name(described.cgroup));
    const report_event& counted = sampled.events[described.event];
    if (counted.periods.size() > 1 || counted.shows_value)
        return printable(counted.summary.name);
    return printable(strf("{}:{}", counted.summary.name, counted.summary.count));
}

void check_single_axis(const profile& sampled, const class_axes& axes)
{
    strings names;
    strings cures;
    const auto add_axis = [&](const char* name, const std::string& cure) {
        names.emplace_back(name);
        cures.push_back(cure);
    };
    if (axes.event)
        add_axis("event", terms_for_one_event(sampled));
    if (axes.cpu)
        add_axis("CPU", "--merge=cpu");
    if (axes.tid || axes.tgid)
        add_axis("thread", axes.tgid ? "--merge=tgid" : "--merge=tid");
    if (axes.cgroup)
        add_axis("cgroup", "--merge=cgroup");
    if (axes.group)
        add_axis("label", "no --by");
    if (names.size() > 1)
        fail("the samples are split by {}, and text can show only one of these; give {}",
             join(names, " and by "), join(cures, " or "));
}

std::string cpu_line(const recording_info& machine)
{
    const double mhz_to_two_decimals = std::round(static_cast<double>(machine.cpu_khz) / 10) / 100;
    return strf("CPU: {}, speed {} MHz (estimated)", machine.cpu_name.empty() ? "unknown" : machine.cpu_name,
                mhz_to_two_decimals);
}

std::string time_line(const session_contents& data)
{
    return strf("Time covered: {} to {} ({:.1f} s)", format_time(data.covered.start),
                format_time(data.covered.end), static_cast<double>(data.sampled_time()) / second);
}

void add_once(strings& lines, const std::string& line)
{
    if (std::find(lines.begin(), lines.end(), line) == lines.end())
        lines.push_back(line);
}

} // namespace

std::vector<const recording_info*> distinct_cpus(const profile& sampled)
{
    std::vector<const recording_info*> found;
    std::set<std::pair<std::string_view, std::string_view>> seen;
    for (const u32 number : sampled.data.selected_recordings) {
        const recording_info& info = sampled.data.recordings[number];
        const bool is_new_model = seen.emplace(info.architecture, info.cpu_name).second;
        if (is_new_model)
            found.push_back(&info);
    }
    return found;
}

strings header_lines(const profile& sampled)
{
    strings lines;
    for (const recording_info* machine : distinct_cpus(sampled))
        lines.push_back(cpu_line(*machine));
    add_event_lines(sampled, lines);
    const class_axes axes(sampled);
    for (const sample_class& one : sampled.classes)
        if (const std::string line = class_line(sampled, one, axes); !line.empty())
            add_once(lines, line);
    if (!sampled.data.covered.empty())
        lines.push_back(time_line(sampled.data));
    if (sampled.idle_samples != 0)
        lines.push_back(strf("Idle: {} samples, outside the rows and percentages", sampled.idle_samples));
    add_waiting_lines(sampled, lines);
    add_weighting_lines(sampled, lines);
    for (const recording_info& info : sampled.data.recordings)
        for (const std::string& note : info.notes)
            add_once(lines, note);

    for (std::string& line : lines)
        line = printable(line);
    return lines;
}

strings class_labels(const profile& sampled)
{
    const class_axes axes(sampled);
    check_single_axis(sampled, axes);
    strings titles;
    for (const sample_class& one : sampled.classes)
        titles.push_back(class_title(sampled, one, axes));
    return titles;
}

} // namespace op
