#include "daemon/control/operf.h"

#include "libop/config/collection_options.h"
#include "libop/session/session_dir.h"
#include "libutil++/base/quantity.h"
#include "utils/resolve_probe.h"

namespace {

using namespace op;

int run(int argc, const char** argv)
{
    operf_request request;
    settings& s = request.collection.chosen;
    s.session_dir = local_session_dir;
    s.separate_lib = s.separate_kernel = true;
    bool system_wide = false;
    option_table table = {
        {"system-wide", 's', nullptr, "sample every process", set_flag(system_wide)},
        {"pid", 'p', "PID", "sample a running process and its later children",
         [&](auto& v) { s.pids = parse_number_list("--pid", v); }},
        {"events", 'e', "LIST", "NAME:COUNT[:UNITMASK[:KERNEL[:USER]]],...",
         [&](auto& v) { append_events(s.events, v); }},
        {"probe", 0, "IMAGE:SYMBOL", "count the calls of a function; may be repeated",
         [&](auto& v) { request.collection.probes.push_back(resolve_probe(v)); }},
        {"callgraph", 'g', nullptr, "record whole stacks", [&](auto&) { s.callgraph_depth = deepest_stack; }},
        {"separate-cpu", 'c', nullptr, "keep CPUs apart", set_flag(s.separate_cpu)},
        {"separate-thread", 't', nullptr, "keep processes and threads apart", set_flag(s.separate_thread)},
        {"separate-cgroup", 0, nullptr, "keep cgroups apart", set_flag(s.separate_cgroup)},
        {"session-dir", 'd', "DIR", "where samples go (default ./oprofile_data)", set_text(s.session_dir)},
        {"append", 'a', nullptr, "add to the current session", set_flag(request.append)},
        {"vmlinux", 'k', "FILE", "the uncompressed kernel (default: /proc/kallsyms)",
         [&](auto& v) { s.vmlinux = absolute_path(v); }},
        {"lazy-conversion", 'l', nullptr, "accepted; samples are always counted as they come", ignore_option},
        {"verbose", 'V', "LIST", "accepted; totals are always in operf.log", ignore_option},
    };
    for (option& common : collection_options([&](const char*key, const std::string&value, const char*flag) {
             apply_setting(s, key, value, flag);
         }))
        table.push_back(std::move(common));
    const auto command = parse_options(
        {"operf", "[OPTION...] (COMMAND [ARGUMENT...] | -p PID | -s)", true, 'h', 'u'}, table, argc, argv);
    if (!command)
        return 0;
    system_wide = system_wide || (!s.cgroup.empty() && s.pids.empty());
    if (system_wide ? !s.pids.empty() : command->empty() == s.pids.empty())
        fail_usage("give one of a command, --pid and --system-wide; see operf --help");
    request.command = *command;
    request.collection.tool = recording_tool::operf;
    request.collection.starts_at_exec = !command->empty() && !system_wide;
    s.session_dir = absolute_path(s.session_dir);
    return run_operf(std::move(request));
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("operf", [&] { return run(argc, argv); });
}
