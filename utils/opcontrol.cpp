#include "daemon/control/actions.h"
#include "daemon/control/check.h"
#include "daemon/events/encoding.h"
#include "libop/config/collection_options.h"
#include "utils/resolve_probe.h"

namespace {

using namespace op;

/// Absolute where they name a file here, since the daemon sees paths with their links resolved.
std::string absolute_list(const std::string& list)
{
    strings items = split_list(list);
    for (std::string& item : items)
        if (!item.starts_with('*') &&
            (item.find('/') != std::string::npos || (path_exists(item) && lower(item) != "all")))
            item = absolute_path(item);
    return join_list(items);
}

/// The flags that depend on each other, or may be repeated.
struct gathered_flags {
    strings events, probes;
    std::string vmlinux, use_kallsyms;
    bool setup = false;

    void apply_to(settings& s) const
    {
        if (!events.empty())
            s.events = events.size() == 1 && lower(events[0]) == "default" ? strings() : events;
        for (const std::string& spec : events)
            if (lower(spec) != "default")
                encode_event(parse_event(spec));
        if (events.size() > most_events)
            fail_usage("{} events are too many; give at most {}", events.size(), most_events);
        if (!probes.empty())
            s.probes.clear();
        for (const std::string& text : probes)
            if (lower(text) != "none" && !resolve_probe(text).path.empty())
                s.probes.push_back(text.starts_with('/') ? text : absolute_path(".") + "/" + text);
        if (!use_kallsyms.empty())
            apply_setting(s, "USE_KALLSYMS", use_kallsyms, "--use-kallsyms");
        if (!vmlinux.empty())
            apply_setting(s, "VMLINUX", vmlinux, "--vmlinux");
        if (s.has_vmlinux() && s.use_kallsyms == yes_no::yes && !(vmlinux.empty() && use_kallsyms.empty()))
            fail_usage("--use-kallsyms=y cannot be combined with --vmlinux; add {}",
                       vmlinux.empty() ? "--no-vmlinux" : "--use-kallsyms=n instead, or leave one out");
        if (!vmlinux.empty() && s.has_vmlinux() && !open_regular(vmlinux))
            fail("cannot read {}: {}; give an uncompressed kernel, or --no-vmlinux", vmlinux, errno_text());
    }
};

int run(int argc, const char** argv)
{
    control_command command{.resolve_probe = resolve_probe};
    gathered_flags given;
    const auto action = [&](control_action chosen) {
        return [&command, chosen](const std::string& value) {
            if (command.has_action() && command.action != chosen)
                fail_usage("{} cannot be combined with {}; give one action at a time", flag_of(chosen),
                           flag_of(command.action));
            command.action = chosen;
            command.save_name = value;
        };
    };
    const auto set = [&](const char* key, const std::string& value, const char* flag) {
        command.changes.emplace_back([=](settings& s) { apply_setting(s, key, value, flag); });
    };
    const setting_binder to{set};
    const auto refuse = [](const char* flag, const char* what) {
        return [=](auto&) { fail("{} cannot be honoured: {} is not supported; leave it out", flag, what); };
    };
    const auto required = [](const char* flag, const std::string& value) {
        if (trim(value).empty())
            fail_usage("{} needs a value; see opcontrol --help", flag);
        return value;
    };
    option_table table = {
        {"start", 's', nullptr, "start the daemon if need be, and sample", action(control_action::start)},
        {"start-daemon", 0, nullptr, "start the daemon with sampling off",
         action(control_action::start_daemon)},
        {"dump", 'd', nullptr, "write the samples so far", action(control_action::dump)},
        {"stop", 't', nullptr, "write the samples, and pause", action(control_action::stop)},
        {"shutdown", 'h', nullptr, "write the samples, and end the daemon", action(control_action::shutdown)},
        {"reset", 0, nullptr, "delete the current samples", action(control_action::reset)},
        {"save", 0, "NAME", "keep the current samples under this name", action(control_action::save)},
        {"status", 0, nullptr, "show the daemon's state and the settings", set_flag(command.show_status)},
        {"check", 0, nullptr, "tell what this system allows", action(control_action::check)},
        {"list-events", 'l', nullptr, "list the events that can be sampled",
         action(control_action::list_events)},
        {"init", 0, nullptr, "accepted; there is no driver to load", action(control_action::init)},
        {"deinit", 0, nullptr, "the same as --shutdown", action(control_action::deinit)},
        {"verbose", 'V', "[LIST]", "make the daemon log its totals", set_flag(command.verbose)},
        {"setup", 0, nullptr, "optional mark before settings", set_flag(given.setup)},
        {"event", 'e', "SPEC", "NAME:COUNT[:UNITMASK[:KERNEL[:USER]]], or default; may be repeated",
         [&](auto& v) { append_events(given.events, required("--event", v)); }},
        {"probe", 0, "IMAGE:SYMBOL", "count the calls of a function, or none; may be repeated",
         [&](auto& v) { given.probes.push_back(v); }},
        {"separate", 'p', "LIST", "keep apart lib, kernel, thread, cpu, cgroup, all or none",
         [&](auto& v) { command.changes.emplace_back([v](settings& s) { apply_separate(s, v); }); }},
        {"callgraph", 'c', "N", "record stacks up to this depth; 0 for none", to("CALLGRAPH", "--callgraph")},
        {"image", 'i', "LIST", "keep only these binaries, or all",
         [&](auto& v) { set("IMAGE_FILTER", absolute_list(v), "--image"); }},
        {"pid", 0, "LIST", "sample only these processes and their children, or all", to("PIDS", "--pid")},
        {"vmlinux", 0, "FILE", "the uncompressed kernel",
         [&](auto& v) { given.vmlinux = absolute_path(required("--vmlinux", v)); }},
        {"no-vmlinux", 0, nullptr, "there is no kernel image", [&](auto&) { given.vmlinux = "none"; }},
        {"use-kallsyms", 0, "y|n", "name kernel samples from /proc/kallsyms",
         [&](auto& v) { given.use_kallsyms = required("--use-kallsyms", v); }},
        {"kernel-range", 0, "LO,HI", "the bounds of kernel text in hex, where kallsyms is hidden",
         to("KERNEL_RANGE", "--kernel-range")},
        {"session-dir", 0, "DIR", "where samples go",
         [&](auto& v) { command.session_dir = absolute_path(required("--session-dir", v)); }},
        {"cpu-buffer-size", 0, "N", "samples that each CPU's ring buffer holds",
         to("CPU_BUF_SIZE", "--cpu-buffer-size")},
        {"buffer-watershed", 0, "N", "accepted; the daemon chooses when to wake",
         to("BUF_WATERSHED", "--buffer-watershed")},
        {"xen", 0, "FILE", "refused", refuse("--xen", "Xen")},
        {"active-domains", 0, "LIST", "refused", refuse("--active-domains", "Xen")},
        {"s390hwsampbufsize", 0, "N", "refused", refuse("--s390hwsampbufsize", "the s390 hardware sampler")},
    };
    for (option& common : collection_options(set))
        table.push_back(std::move(common));
    const auto operands = parse_options({"opcontrol", "[ACTION] [SETTING...]"}, table, argc, argv);
    if (!operands)
        return 0;
    if (!operands->empty())
        fail_usage("unexpected argument {}; see opcontrol --help", operands->front());
    if (!given.events.empty() || !given.probes.empty() || !given.vmlinux.empty() ||
        !given.use_kallsyms.empty())
        command.changes.emplace_back([&](settings& s) { given.apply_to(s); });
    if (command.changes.empty() && !command.session_dir &&
        (given.setup || (!command.has_action() && !command.show_status)))
        fail_usage("{}; see opcontrol --help", given.setup ? "--setup needs a setting" : "nothing to do");
    if (command.action == control_action::check)
        return check_system(system_view());
    return command.action == control_action::list_events ? run_sibling("ophelp", {}) : run_control(command);
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("opcontrol", [&] { return run(argc, argv); });
}
