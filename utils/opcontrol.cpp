#include "daemon/control/actions.h"
#include "daemon/control/check.h"
#include "daemon/control/find_collector.h"
#include "daemon/events/encoding.h"
#include "libop/bundle/pack_session.h"
#include "libop/config/collection_options.h"
#include "utils/resolve_probe.h"

namespace {

using namespace op;

/// The flags that depend on each other, or may be repeated.
struct gathered_flags {
    strings events, probes;
    std::string vmlinux, use_kallsyms;

    bool has_kernel_flag() const { return !vmlinux.empty() || !use_kallsyms.empty(); }
    bool is_empty() const { return events.empty() && probes.empty() && !has_kernel_flag(); }
};

/// Each event is looked up now, so that a wrong one is refused before it is stored.
void apply_events(const strings& events, settings& chosen)
{
    const auto is_default = [](const std::string& spec) { return lower(spec) == "default"; };
    for (const std::string& spec : events)
        if (!is_default(spec) && !is_measured_time(parse_event(spec).name))
            encode_event(parse_event(spec));
    if (events.size() > most_events)
        fail_usage("{} events are too many; give at most {}", events.size(), most_events);
    const bool is_only_default = events.size() == 1 && is_default(events[0]);
    chosen.events = is_only_default ? strings() : events;
}

void apply_probes(const strings& probes, settings& chosen)
{
    chosen.probes.clear();
    for (const std::string& text : probes) {
        if (lower(text) == "none")
            continue;
        const probe resolved = resolve_probe(text); // throws if a file has no such function
        const bool is_relative = resolved.kernel_function.empty() && !text.starts_with('/');
        chosen.probes.push_back(is_relative ? absolute_path(".") + "/" + text : text);
    }
}

void apply_kernel_flags(const gathered_flags& given, settings& chosen)
{
    if (!given.use_kallsyms.empty())
        apply_setting(chosen, "USE_KALLSYMS", given.use_kallsyms, "--use-kallsyms");
    if (!given.vmlinux.empty())
        apply_setting(chosen, "VMLINUX", given.vmlinux, "--vmlinux");
    if (!chosen.has_vmlinux())
        return;
    if (chosen.use_kallsyms == yes_no::yes)
        fail_usage("--use-kallsyms=y cannot be combined with --vmlinux; add {}",
                   given.vmlinux.empty() ? "--no-vmlinux" : "--use-kallsyms=n instead, or leave one out");
    if (!given.vmlinux.empty() && !open_regular(given.vmlinux))
        fail("cannot read {}: {}; give an uncompressed kernel, or --no-vmlinux", given.vmlinux, errno_text());
}

void apply_gathered(const gathered_flags& given, settings& chosen)
{
    if (!given.events.empty())
        apply_events(given.events, chosen);
    if (!given.probes.empty())
        apply_probes(given.probes, chosen);
    if (given.has_kernel_flag())
        apply_kernel_flags(given, chosen);
}

void write_bundle(const std::string& path, const std::string& session, const time_range& range)
{
    bundle_writer bundle(path);
    pack_session(bundle, session, "current", range);
    bundle.finish();
}

int run(int argc, const char** argv)
{
    control_command command{.resolve_probe = resolve_probe, .write_bundle = write_bundle};
    gathered_flags given;
    bool has_setup_flag = false;
    const auto action = [&](control_action chosen) {
        return [&command, chosen](const std::string& value) {
            if (command.has_action() && command.action != chosen)
                fail_usage("{} cannot be combined with {}; give one action at a time", flag_of(chosen),
                           flag_of(command.action));
            command.action = chosen;
            command.action_value = value;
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
        {"snapshot", 0, "FILE", "save the last minutes as one file, FILE.opz",
         action(control_action::snapshot)},
        {"status", 0, nullptr, "show the daemon's state and the settings", set_flag(command.show_status)},
        {"check", 0, nullptr, "tell what this system allows", action(control_action::check)},
        {"list-events", 'l', nullptr, "list the events that can be sampled",
         action(control_action::list_events)},
        {"init", 0, nullptr, "accepted; there is no driver to load", action(control_action::init)},
        {"deinit", 0, nullptr, "the same as --shutdown", action(control_action::deinit)},
        {"verbose", 'V', "[LIST]", "make the daemon log its totals", set_flag(command.verbose)},
        {"setup", 0, nullptr, "optional mark before settings", set_flag(has_setup_flag)},
        {"event", 'e', "SPEC", "NAME:COUNT[:UNITMASK[:KERNEL[:USER]]], or default; may be repeated",
         [&](auto& value) { append_events(given.events, required("--event", value)); }},
        {"probe", 0, "IMAGE:SYMBOL", "count the calls of a function, or none; may be repeated",
         [&](auto& value) { given.probes.push_back(value); }},
        {"separate", 'p', "LIST", "keep apart lib, kernel, thread, cpu, cgroup, all or none",
         [&](auto& value) {
             command.changes.emplace_back([value](settings& s) { apply_separate(s, value); });
         }},
        {"callgraph", 'c', "N", "record stacks up to this depth; 0 for none", to("CALLGRAPH", "--callgraph")},
        {"image", 'i', "LIST", "keep only these binaries, or all",
         [&](auto& value) { set("IMAGE_FILTER", with_absolute_images(value), "--image"); }},
        {"pid", 0, "LIST", "sample only these processes and their children, or all", to("PIDS", "--pid")},
        {"vmlinux", 0, "FILE", "the uncompressed kernel",
         [&](auto& value) { given.vmlinux = absolute_path(value); }},
        {"no-vmlinux", 0, nullptr, "there is no kernel image", [&](auto&) { given.vmlinux = "none"; }},
        {"use-kallsyms", 0, "y|n", "name kernel samples from /proc/kallsyms",
         [&](auto& value) { given.use_kallsyms = required("--use-kallsyms", value); }},
        {"kernel-range", 0, "LO,HI", "the bounds of kernel text in hex, where kallsyms is hidden",
         to("KERNEL_RANGE", "--kernel-range")},
        {"session-dir", 0, "DIR", "where samples go",
         [&](auto& value) { command.session_dir = session_dir_meant_by(value); }},
        {"history", 0, "TIME", "how far back --snapshot reaches (default 5m)", to("HISTORY", "--history")},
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
    if (!given.is_empty())
        command.changes.emplace_back([&](settings& chosen) { apply_gathered(given, chosen); });
    const bool has_setting = !command.changes.empty() || command.session_dir;
    if (has_setup_flag && !has_setting)
        fail_usage("--setup needs a setting; see opcontrol --help");
    if (!has_setting && !command.has_action() && !command.show_status)
        fail_usage("nothing to do; see opcontrol --help");
    if (command.action == control_action::check)
        return check_system(system_view());
    return command.action == control_action::list_events ? run_sibling("ophelp", {}) : run_control(command);
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("opcontrol", [&] { return run(argc, argv); });
}
