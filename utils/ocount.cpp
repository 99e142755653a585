#include "daemon/control/ocount.h"

#include "libutil++/base/quantity.h"
#include "libutil++/os/options.h"
#include "libutil++/os/process.h"
#include "utils/resolve_probe.h"

namespace {

using namespace op;

int run(int argc, const char** argv)
{
    count_request r;
    bool system_wide = false;
    const auto command = parse_options(
        {"ocount", "[OPTION...] (COMMAND [ARGUMENT...] | -s | -C CPUS | -p PIDS | -r TIDS)", true, 'h', 'u'},
        {
            {"system-wide", 's', nullptr, "count on all CPUs", set_flag(system_wide)},
            {"cpu-list", 'C', "LIST", "count on these CPUs, such as 0,2-5",
             [&](auto& v) { r.cpus = parse_number_list("--cpu-list", v); }},
            {"process-list", 'p', "PIDS", "count in these processes and their children",
             [&](auto& v) { r.pids = parse_number_list("--process-list", v); }},
            {"thread-list", 'r', "TIDS", "count in these threads",
             [&](auto& v) { r.threads = parse_number_list("--thread-list", v); }},
            {"events", 'e', "LIST", "NAME[:UNITMASK[:KERNEL[:USER]]],...",
             [&](auto& v) { append_events(r.events, v); }},
            {"probe", 0, "IMAGE:SYMBOL", "count the calls of a function; may be repeated",
             [&](auto& v) { r.probes.push_back(resolve_probe(v)); }},
            {"separate-cpu", 'c', nullptr, "a row for each CPU", set_flag(r.separate_cpu)},
            {"separate-thread", 't', nullptr, "a row for each thread", set_flag(r.separate_thread)},
            {"time-interval", 'i', "MS[:N]", "print and zero the counts this often, N times",
             [&](auto& v) {
                 std::string_view rest = v;
                 r.interval =
                     static_cast<i64>(std::max<u64>(
                         1, (parse_in_range("--time-interval", take_until(rest, ':'), 1, UINT32_MAX) + 50) /
                                100)) *
                     100 * millisecond;
                 r.rounds = rest.empty() ? 0 : parse_in_range("--time-interval", rest, 1, UINT32_MAX);
             }},
            {"brief-format", 'b', nullptr, "print comma-separated values", set_flag(r.brief)},
            {"output-file", 'f', "FILE", "write the counts here", set_text(r.output_file)},
            {"verbose", 'V', nullptr, "accepted", ignore_option},
        },
        argc, argv);
    if (!command)
        return 0;
    r.command = *command;
    if (int{system_wide} + int{!r.cpus.empty()} + int{!r.pids.empty()} + int{!r.threads.empty()} +
            int{!r.command.empty()} !=
        1)
        fail_usage("give exactly one of a command, -s, -C, -p and -r; see ocount --help");
    if ((r.separate_cpu && !system_wide && r.cpus.empty()) ||
        (r.separate_thread && r.pids.empty() && r.threads.empty()))
        fail_usage(
            "--separate-cpu needs -s or -C, and --separate-thread needs -p or -r; add one, or leave it out");
    return run_ocount(r);
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("ocount", [&] { return run(argc, argv); });
}
