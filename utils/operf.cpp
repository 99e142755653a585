#include "daemon/control/operf.h"

#include "daemon/remote/board_agent.h"
#include "libop/config/collection_options.h"
#include "libop/session/session_dir.h"
#include "libutil++/base/quantity.h"
#include "utils/operf_host_flags.h"
#include "utils/resolve_probe.h"

namespace {

using namespace op;

/// The kernel's timers have no shorter period than 10 microseconds.
constexpr u64 highest_frequency = 100'000;

i64 parse_recording_duration(const std::string& text)
{
    const i64 length = parse_duration(text).value_or(0);
    if (length <= 0)
        fail_usage("--duration: '{}' is not valid; give seconds, such as 10 or 0.5", text);
    return length;
}

int run(int argc, const char** argv)
{
    operf_request request;
    settings& chosen = request.collection.chosen;
    chosen.session_dir = local_session_dir;
    chosen.separate_lib = chosen.separate_kernel = true;
    bool system_wide = false;
    strings probes;
    option_table table = {
        {"system-wide", 's', nullptr, "sample every process", set_flag(system_wide)},
        {"pid", 'p', "PID", "sample a running process and its later children",
         [&](auto& value) { chosen.pids = parse_number_list("--pid", value); }},
        {"events", 'e', "LIST", "NAME:COUNT[:UNITMASK[:KERNEL[:USER]]], SUBSYSTEM:NAME[:COUNT], irq-time",
         [&](auto& value) { append_events(chosen.events, value); }},
        {"frequency", 'F', "HZ", "samples a second on each CPU, for events without a count",
         [&](auto& value) {
             request.collection.frequency = parse_in_range("-F", value, 1, highest_frequency);
         }},
        {"duration", 0, "SECONDS", "stop recording after this time",
         [&](auto& value) { request.duration = parse_recording_duration(value); }},
        {"probe", 0, "IMAGE:SYMBOL", "count the calls of a function; may be repeated",
         [&](auto& value) { probes.push_back(value); }},
        {"callgraph", 'g', nullptr, "record whole stacks",
         [&](auto&) { chosen.callgraph_depth = deepest_stack; }},
        {"separate-cpu", 'c', nullptr, "keep CPUs apart", set_flag(chosen.separate_cpu)},
        {"separate-thread", 't', nullptr, "keep processes and threads apart",
         set_flag(chosen.separate_thread)},
        {"separate-cgroup", 0, nullptr, "keep cgroups apart", set_flag(chosen.separate_cgroup)},
        {"session-dir", 'd', "DIR", "where samples go (default ./oprofile_data)",
         set_text(chosen.session_dir)},
        {"append", 'a', nullptr, "add to the current session", set_flag(request.append)},
        {"vmlinux", 'k', "FILE", "the uncompressed kernel (default: /proc/kallsyms)",
         [&](auto& value) { chosen.vmlinux = absolute_path(value); }},
        {"lazy-conversion", 'l', nullptr, "accepted; samples are always counted as they come", ignore_option},
        {"verbose", 'V', "LIST", "accepted; totals are always in operf.log", ignore_option},
    };
    for (option& common : collection_options([&](const char*key, const std::string&value, const char*flag) {
             apply_setting(chosen, key, value, flag);
         }))
        table.push_back(std::move(common));
    host_request on_board;
    add_host_flags(table, on_board);
    std::string agents_folder;
    table.push_back({"agent", 0, "DIR", nullptr, set_text(agents_folder)});
    table.push_back({"for-agent", 0, nullptr, nullptr, set_flag(request.is_for_agent)});
    const auto command = parse_options(
        {"operf", "[OPTION...] (COMMAND [ARGUMENT...] | -p PID | -s)", true, 'h', 'u'}, table, argc, argv);
    if (!command)
        return 0;
    if (!agents_folder.empty())
        return run_board_agent(agents_folder);
    request.command = *command;
    check_host_flags(on_board, request);
    const bool has_pids = !chosen.pids.empty(), has_command = !command->empty();
    if (!chosen.cgroup.empty() && !has_pids) // a cgroup's processes are picked out of the whole system's
        system_wide = true;
    // With --system-wide, a command only says for how long to sample.
    const bool has_one_target = system_wide ? !has_pids : has_command != has_pids;
    if (!has_one_target && !on_board.only_fetches)
        fail_usage("give one of a command, --pid and --system-wide; see operf --help");
    if (chosen.children && !has_pids)
        fail_usage("--children needs --pid; a command's children are always sampled");
    request.collection.tool = recording_tool::operf;
    request.collection.starts_at_exec = has_command && !system_wide;
    request.collection.expects_interpreter = looks_like_script(request.command);
    chosen.session_dir = absolute_path(chosen.session_dir);
    if (!on_board.board.host.empty())
        return run_on_board(on_board, request);
    for (const std::string& text : probes)
        request.collection.probes.push_back(resolve_probe(text));
    return run_operf(std::move(request));
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("operf", [&] { return run(argc, argv); });
}
