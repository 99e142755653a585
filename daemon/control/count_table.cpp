#include "daemon/control/count_table.h"

#include "libutil++/os/process.h"

namespace op {
namespace {

/// As in "process 12,34".
std::string name_counted_units(std::string_view kind, const std::vector<i32>& numbers)
{
    strings texts;
    for (const i32 number : numbers)
        texts.push_back(std::to_string(number));
    return strf("{} {}", kind, join(texts, ","));
}

std::string name_count_target(const count_request& request)
{
    if (!request.command.empty())
        return request.command.front();
    if (!request.cpus.empty())
        return name_counted_units("CPU", request.cpus);
    if (!request.pids.empty())
        return name_counted_units("process", request.pids);
    if (!request.threads.empty())
        return name_counted_units("thread", request.threads);
    return "the whole system";
}

void print_brief_counts(const count_request& request, const std::vector<count_row>& rows, output& out)
{
    if (request.interval != 0)
        out.print("timestamp,{}\n", wall_now() / second);
    for (const count_row& row : rows) {
        if (request.separates_units())
            out.print("{},", row.unit);
        out.print("{},{},{:.2f}\n", printable(row.name), row.count, row.percent_counted);
    }
}

void print_count_table(const count_request& request, const std::vector<count_row>& rows, i64 duration,
                       output& out)
{
    constexpr size_t least_name_width = 24;
    constexpr size_t gap_after_name = 4;
    size_t name_width = least_name_width;
    bool any_is_scaled = false;
    for (const count_row& row : rows) {
        name_width = std::max(name_width, row.name.size() + gap_after_name);
        any_is_scaled = any_is_scaled || row.is_scaled;
    }
    const auto print_line = [&](std::string_view name, std::string_view unit, std::string_view count,
                                std::string_view percent) {
        out.print("\t{:<{}}", name, name_width);
        if (request.separates_units())
            out.print("{:<12}", unit);
        out.print("{:<25}{}\n", count, percent);
    };

    out.print("\nEvents were actively counted for {:.1f} seconds.\n", static_cast<double>(duration) / second);
    out.print("Event counts ({}) for {}:\n", any_is_scaled ? "scaled" : "actual",
              printable(name_count_target(request)));
    print_line("Event", request.separate_cpu ? "CPU" : "Task ID", "Count", "% time counted");
    for (const count_row& row : rows)
        print_line(printable(row.name), std::to_string(row.unit), std::to_string(row.count),
                   strf("{:.2f}", row.percent_counted));
}

} // namespace

void print_counts(const count_request& request, const std::vector<count_row>& rows, i64 duration, output& out)
{
    if (request.brief)
        print_brief_counts(request, rows, out);
    else
        print_count_table(request, rows, duration, out);
    out.flush();
}

} // namespace op
