#include "daemon/control/ocount.h"

#include "libutil++/base/quantity.h"
#include "libutil++/os/options.h"
#include "libutil++/os/process.h"
#include "utils/resolve_probe.h"

namespace {

using namespace op;

/// The value is MILLISECONDS[:ROUNDS]. As in OProfile's ocount, the time is rounded to a tenth of a second.
void set_time_interval(count_request& request, std::string_view value)
{
    constexpr u64 step = 100;
    const u64 milliseconds = parse_in_range("--time-interval", take_until(value, ':'), 1, UINT32_MAX);
    const u64 rounded = std::max(step, (milliseconds + step / 2) / step * step);
    request.interval = static_cast<i64>(rounded) * millisecond;
    request.rounds = value.empty() ? 0 : parse_in_range("--time-interval", value, 1, UINT32_MAX);
}

option_table ocount_options(count_request& request, bool& system_wide)
{
    return {
        {"system-wide", 's', nullptr, "count on all CPUs", set_flag(system_wide)},
        {"cpu-list", 'C', "LIST", "count on these CPUs, such as 0,2-5",
         [&](auto& value) { request.cpus = parse_number_list("--cpu-list", value); }},
        {"process-list", 'p', "PIDS", "count in these processes and their children",
         [&](auto& value) { request.pids = parse_number_list("--process-list", value); }},
        {"thread-list", 'r', "TIDS", "count in these threads",
         [&](auto& value) { request.threads = parse_number_list("--thread-list", value); }},
        {"events", 'e', "LIST", "NAME[:UNITMASK[:KERNEL[:USER]]],...",
         [&](auto& value) { append_events(request.events, value); }},
        {"probe", 0, "IMAGE:SYMBOL", "count the calls of a function; may be repeated",
         [&](auto& value) { request.probes.push_back(resolve_probe(value)); }},
        {"separate-cpu", 'c', nullptr, "a row for each CPU", set_flag(request.separate_cpu)},
        {"separate-thread", 't', nullptr, "a row for each thread", set_flag(request.separate_thread)},
        {"time-interval", 'i', "MS[:N]", "print and zero the counts this often, N times",
         [&](auto& value) { set_time_interval(request, value); }},
        {"brief-format", 'b', nullptr, "print comma-separated values", set_flag(request.brief)},
        {"output-file", 'f', "FILE", "write the counts here", set_text(request.output_file)},
        {"verbose", 'V', nullptr, "accepted", ignore_option},
    };
}

void check_targets(const count_request& request, bool system_wide)
{
    const bool given_targets[] = {system_wide, !request.cpus.empty(), !request.pids.empty(),
                                  !request.threads.empty(), !request.command.empty()};
    if (std::count(std::begin(given_targets), std::end(given_targets), true) != 1)
        fail_usage("give exactly one of a command, -s, -C, -p and -r; see ocount --help");

    const bool counts_cpus = system_wide || !request.cpus.empty();
    const bool counts_running_tasks = !request.pids.empty() || !request.threads.empty();
    const bool lacks_cpus = request.separate_cpu && !counts_cpus;
    const bool lacks_threads = request.separate_thread && !counts_running_tasks;
    if (lacks_cpus || lacks_threads)
        fail_usage(
            "--separate-cpu needs -s or -C, and --separate-thread needs -p or -r; add one, or leave it out");
}

int run(int argc, const char** argv)
{
    const command_syntax syntax{.program = "ocount",
                                .operands =
                                    "[OPTION...] (COMMAND [ARGUMENT...] | -s | -C CPUS | -p PIDS | -r TIDS)",
                                .flags_end_at_command = true,
                                .help_letter = 'h',
                                .usage_letter = 'u'};
    count_request request;
    bool system_wide = false;
    const std::optional<strings> command =
        parse_options(syntax, ocount_options(request, system_wide), argc, argv);
    if (!command)
        return 0;
    request.command = *command;
    check_targets(request, system_wide);
    return run_ocount(request);
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("ocount", [&] { return run(argc, argv); });
}
