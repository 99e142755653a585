#include "daemon/control/daemon.h"
#include "libop/config/collection_options.h"
#include "libutil++/base/quantity.h"

namespace {

using namespace op;

/// OProfile's daemon took name:code:counter:count:mask:kernel:user.
std::string without_code_and_counter(const std::string& spec)
{
    strings fields = split_list(spec, ':');
    constexpr size_t oprofiles_field_count = 7;
    if (fields.size() != oprofiles_field_count)
        return spec;
    fields.erase(fields.begin() + 1, fields.begin() + 3);
    return join(fields, ":");
}

int run(int argc, const char** argv)
{
    daemon_request request;
    settings& chosen = request.collection.chosen;
    std::vector<probe>& probes = request.collection.probes;
    const auto set = [&](const char* key, const std::string& value, const char* flag) {
        apply_setting(chosen, key, value, flag);
    };
    const setting_binder to{set};
    const auto refuse = [](const char* flag) {
        return [=](auto&) { fail("{} is not supported; leave it out", flag); };
    };
    option_table table = {
        {"session-dir", 0, "DIR", "where samples go", to("SESSION_DIR", "--session-dir")},
        {"events", 'e', "LIST", "events to sample",
         [&](auto& value) {
             strings specs;
             append_events(specs, value);
             for (const std::string& spec : specs)
                 chosen.events.push_back(without_code_and_counter(spec));
         }},
        {"vmlinux", 'k', "FILE", "the uncompressed kernel",
         [&](auto& value) { chosen.vmlinux = absolute_path(value); }},
        {"no-vmlinux", 0, nullptr, "there is no kernel image", [&](auto&) { chosen.vmlinux = "none"; }},
        {"use-kallsyms", 0, "y|n", "name kernel samples from /proc/kallsyms",
         to("USE_KALLSYMS", "--use-kallsyms")},
        {"kernel-range", 'r', "LO,HI", "the bounds of kernel text, in hex",
         to("KERNEL_RANGE", "--kernel-range")},
        {"image", 0, "LIST", "keep only these binaries",
         [&](auto& value) { set("IMAGE_FILTER", with_absolute_images(value), "--image"); }},
        {"separate-lib", 0, "0|1", "show libraries under their application",
         to("SEPARATE_LIB", "--separate-lib")},
        {"separate-kernel", 0, "0|1", "show kernel code under its application",
         to("SEPARATE_KERNEL", "--separate-kernel")},
        {"separate-thread", 0, "0|1", "keep threads apart", to("SEPARATE_THREAD", "--separate-thread")},
        {"separate-cpu", 0, "0|1", "keep CPUs apart", to("SEPARATE_CPU", "--separate-cpu")},
        {"separate-cgroup", 0, "0|1", "keep cgroups apart", to("SEPARATE_CGROUP", "--separate-cgroup")},
        {"callgraph", 0, "N", "record stacks up to this depth", to("CALLGRAPH", "--callgraph")},
        {"pid", 0, "LIST", "sample only these processes and their children", to("PIDS", "--pid")},
        {"probe", 0, "kernel:SYMBOL", "count the calls of a function of the kernel; may be repeated",
         [&](auto& value) {
             const std::optional<probe> in_kernel = parse_kernel_probe(value);
             if (!in_kernel)
                 fail_usage("--probe takes kernel:SYMBOL here; for a program, use opcontrol or --probe-at");
             probes.push_back(*in_kernel);
         }},
        {"probe-at", 0, "OFFSET:FILE", "count the executions of this instruction",
         [&](auto& value) {
             std::string_view rest = value;
             const u64 offset = parse_in_range("--probe-at", take_until(rest, ':'), 0, UINT64_MAX);
             if (rest.empty())
                 fail_usage("--probe-at needs a file after the offset; see oprofiled --help");
             probes.push_back({value, absolute_path(std::string(rest)), file_offset(offset)});
         }},
        {"probe-name", 0, "NAME", "what to call the last --probe-at",
         [&](auto& value) {
             if (probes.empty())
                 fail_usage("--probe-name must follow a --probe-at");
             probes.back().label = value;
         }},
        {"setting", 0, "KEY=VALUE", "a line of daemonrc",
         [&](auto& line) {
             std::string_view value = line;
             const std::string key(take_until(value, '='));
             if (!apply_setting(chosen, key, std::string(value), key))
                 fail_usage("--setting: unknown key {}; see opcontrol(1)", key);
         }},
        {"history", 0, "TIME", "how far back a snapshot reaches (default 5m)", to("HISTORY", "--history")},
        {"paused", 0, nullptr, "start with sampling off", set_flag(request.paused)},
        {"foreground", 0, nullptr, "do not detach, and log to stderr", set_flag(request.foreground)},
        {"verbose", 'V', "[LIST]", "log totals every ten minutes", set_flag(request.verbose)},
        {"xen-image", 0, "FILE", "refused", refuse("--xen-image")},
        {"xen-range", 0, "RANGE", "refused", refuse("--xen-range")},
        {"ext-feature", 'x', "NAME", "refused", refuse("--ext-feature")},
    };
    for (option& common : collection_options(set))
        table.push_back(std::move(common));
    const auto operands = parse_options({"oprofiled", "[OPTION...]"}, table, argc, argv);
    if (operands && !operands->empty())
        fail_usage("unexpected argument {}; see oprofiled --help", operands->front());
    chosen.session_dir = absolute_path(chosen.session_dir);
    return operands ? run_daemon(request) : 0;
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("oprofiled", [&] { return run(argc, argv); });
}
