#include "libpp/output/layout.h"

#include "libpp/profile/events.h"
#include "libpp/select/times.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"

#include <cmath>
#include <set>

namespace op {
namespace {

template <typename Field>
bool classes_differ_in(const profile& p, Field sample_class::*field)
{
    return std::any_of(p.classes.begin(), p.classes.end(),
                       [&](auto& c) { return c.*field != p.classes[0].*field; });
}

std::string class_number(i32 number)
{
    return number < 0 ? "all" : std::to_string(number);
}

void add_once(strings& lines, const std::string& line)
{
    if (std::find(lines.begin(), lines.end(), line) == lines.end())
        lines.push_back(line);
}

enum class sort_key : u8 { sample, image, app_name, symbol, debug, vma };

/// In the order of sort_key.
const strings& all_sort_keys()
{
    static const strings keys{"sample", "image", "app-name", "symbol", "debug", "vma"};
    return keys;
}

/// For each of `count` items, how many sort before it by `key_of`.
template <typename KeyOf>
std::vector<u32> ranks_of(size_t count, KeyOf key_of)
{
    std::vector<decltype(key_of(0))> keys;
    for (size_t i = 0; i < count; ++i)
        keys.push_back(key_of(i));
    std::sort(keys.begin(), keys.end());
    std::vector<u32> ranks;
    for (size_t i = 0; i < count; ++i)
        ranks.push_back(
            static_cast<u32>(std::lower_bound(keys.begin(), keys.end(), key_of(i)) - keys.begin()));
    return ranks;
}

/// A row, with the keys that decide most comparisons.
struct sortable_row {
    const symbol_row* row;
    u64 first_weight, all_weight;
    u32 image_rank, app_rank;
};

std::strong_ordering compare_rows(const profile& p, const sortable_row& a, const sortable_row& b,
                                  sort_key key)
{
    const auto function_of = [&](const sortable_row& r) -> const function& {
        return p.functions[r.row->function];
    };
    switch (key) {
    case sort_key::sample:
        return std::tie(b.first_weight, b.all_weight) <=> std::tie(a.first_weight, a.all_weight);
    case sort_key::image:
        return a.image_rank <=> b.image_rank;
    case sort_key::app_name:
        return a.app_rank <=> b.app_rank;
    case sort_key::symbol:
        return function_of(a).name <=> function_of(b).name;
    case sort_key::debug:
        return std::tie(function_of(a).declared.file, function_of(a).declared.line) <=>
               std::tie(function_of(b).declared.file, function_of(b).declared.line);
    default:
        return function_of(a).start.value <=> function_of(b).start.value;
    }
}

} // namespace

std::string format_percent(double percent, bool with_sign)
{
    const double size = std::abs(percent);
    if (size == 0)
        return "      0";
    const std::string sign = percent < 0 ? "-" : with_sign ? "+" : "";
    const std::string digits = size <= 0.001     ? strf("{:.1e}", size)
                               : size < 99.99995 ? strf("{:.4f}", size)
                               : size < 999.9995 ? strf("{:.3f}", size)
                                                 : strf("{:.1f}", size);
    return strf("{:>7}", sign + digits);
}

std::vector<const recording_info*> distinct_cpus(const profile& p)
{
    std::vector<const recording_info*> found;
    std::set<std::pair<std::string_view, std::string_view>> seen;
    for (const u32 number : p.data.selected_recordings) {
        const recording_info& info = p.data.recordings[number];
        if (seen.emplace(info.architecture, info.cpu_name).second)
            found.push_back(&info);
    }
    return found;
}

strings header_lines(const profile& p)
{
    strings lines;
    for (const recording_info* machine : distinct_cpus(p))
        lines.push_back(strf("CPU: {}, speed {} MHz (estimated)",
                             machine->cpu_name.empty() ? "unknown" : machine->cpu_name,
                             std::round(static_cast<double>(machine->cpu_khz) / 10) / 100));
    std::set<u32> events;
    for (const sample_class& c : p.classes)
        if (const event& e = p.event_of(c); events.insert(c.event).second)
            lines.push_back(strf("Counted {} events ({}) with a unit mask of {:#04x} ({}) count {}", e.name,
                                 e.description, e.unit_mask,
                                 e.mask_name.empty() ? "No unit mask" : e.mask_name, e.count));
    const bool by_thread = classes_differ_in(p, &sample_class::tid),
               by_process = classes_differ_in(p, &sample_class::tgid);
    const bool by_cpu = classes_differ_in(p, &sample_class::cpu),
               by_cgroup = classes_differ_in(p, &sample_class::cgroup);
    for (size_t i = 0; i < p.classes.size() && (by_thread || by_process || by_cpu || by_cgroup); ++i) {
        const sample_class& c = p.classes[i];
        add_once(lines, by_thread    ? "Processes with a thread ID of " + class_number(c.tid)
                        : by_process ? "Processes with a thread group ID of " + class_number(c.tgid)
                        : by_cpu     ? "Samples on CPU " + class_number(c.cpu)
                                     : "Processes in cgroup " + c.cgroup);
    }
    if (const time_span& span = p.data.covered; !span.empty())
        lines.push_back(strf("Time covered: {} to {} ({:.1f} s)", format_time(span.start),
                             format_time(span.end), static_cast<double>(p.data.sampled_time()) / second));
    if (p.idle_samples != 0)
        lines.push_back(strf("Idle: {} samples, outside the rows and percentages", p.idle_samples));
    for (const u32 number : events)
        if (const event& e = p.data.samples.events[number]; e.weighted)
            lines.push_back(strf("Percentages of {} are weighted by period, since {}", e.name,
                                 e.count != 0 ? "it was sampled at a frequency"
                                              : "its samples stand for unequal amounts"));
    for (const recording_info& info : p.data.recordings)
        for (const std::string& note : info.notes)
            add_once(lines, note);
    for (std::string& line : lines)
        line = printable(line);
    return lines;
}

strings class_labels(const profile& p)
{
    const bool by_thread = classes_differ_in(p, &sample_class::tid),
               by_process = classes_differ_in(p, &sample_class::tgid);
    const bool by_cpu = classes_differ_in(p, &sample_class::cpu),
               by_cgroup = classes_differ_in(p, &sample_class::cgroup);
    strings axes, cures;
    for (const auto& [differs, axis, cure] :
         {std::tuple(classes_differ_in(p, &sample_class::event), "event", terms_for_one_event(p)),
          {by_cpu, "CPU", "--merge=cpu"},
          {by_thread || by_process, "thread", by_process ? "--merge=tgid" : "--merge=tid"},
          {by_cgroup, "cgroup", "--merge=cgroup"}}) {
        if (differs) {
            axes.emplace_back(axis);
            cures.emplace_back(cure);
        }
    }
    if (axes.size() > 1)
        fail("the samples are split by {}, and text can show only one of these; give {}",
             join(axes, " and by "), join(cures, " or "));
    strings labels;
    for (const sample_class& c : p.classes)
        labels.push_back(by_thread    ? "tid:" + class_number(c.tid)
                         : by_process ? "tgid:" + class_number(c.tgid)
                         : by_cpu     ? "cpu:" + class_number(c.cpu)
                         : by_cgroup  ? std::string(c.cgroup.size() > 1 ? base_name(c.cgroup) : c.cgroup)
                                      : printable(strf("{}:{}", p.event_of(c).name, p.event_of(c).count)));
    return labels;
}

bool passes_threshold(const tallies& counts, const tallies& totals, double threshold)
{
    for (size_t i = 0; i < counts.size(); ++i)
        if (percent_of(counts[i], totals[i]) >= threshold)
            return true;
    return false;
}

bool has_more_samples(const tallies& a, const tallies& b)
{
    return a[0].weight != b[0].weight ? a[0].weight > b[0].weight : sum_of(a).weight > sum_of(b).weight;
}

void check_sort_keys(const strings& keys)
{
    for (const std::string& key : keys)
        if (std::find(all_sort_keys().begin(), all_sort_keys().end(), key) == all_sort_keys().end())
            fail_usage("--sort: '{}' is not valid; give some of {}", key, join(all_sort_keys(), ", "));
}

std::vector<const symbol_row*> arrange_rows(const profile& p, const std::vector<symbol_row>& rows,
                                            const layout& how)
{
    const auto image_ranks = ranks_of(p.binaries.size(), [&](size_t i) {
        return std::pair<std::string_view, std::string_view>(p.binaries[i].name, p.binaries[i].path);
    });
    const auto app_ranks = ranks_of(p.apps.size(), [&](size_t i) { return base_name(p.apps[i]); });
    std::vector<sortable_row> chosen;
    for (const symbol_row& row : rows)
        if (const function& f = p.functions[row.function];
            f.selected && passes_threshold(row.counts, p.totals, how.threshold))
            chosen.push_back({&row, row.counts[0].weight, sum_of(row.counts).weight, image_ranks[f.binary],
                              app_ranks[row.app]});
    const strings& all = all_sort_keys();
    std::vector<sort_key> keys;
    for (const strings* names : {&how.sort, &all})
        for (const std::string& name : *names)
            keys.push_back(static_cast<sort_key>(std::find(all.begin(), all.end(), name) - all.begin()));
    std::stable_sort(chosen.begin(), chosen.end(), [&](auto& a, auto& b) {
        for (const sort_key key : keys)
            if (const auto order = compare_rows(p, a, b, key); std::is_neq(order))
                return how.reverse ? std::is_gt(order) : std::is_lt(order);
        return false;
    });
    std::vector<const symbol_row*> arranged(std::min(chosen.size(), how.most_rows));
    for (size_t i = 0; i < arranged.size(); ++i)
        arranged[i] = chosen[i].row;
    return arranged;
}

std::string shown_name(const std::string& path, const layout& how)
{
    return how.long_names ? path : std::string(base_name(path));
}

std::string shown_location(const source_line& where, const layout& how)
{
    return where.line == 0 ? "(no location information)"
                           : strf("{}:{}", printable(shown_name(where.file, how)), where.line);
}

std::string inlined_in(const profile& p, u32 function_number)
{
    strings hosts;
    for (u32 host = p.functions[function_number].inlined_into; host != no_index;
         host = p.functions[host].inlined_into)
        hosts.push_back(p.functions[host].name);
    return join(hosts, " in ");
}

} // namespace op
