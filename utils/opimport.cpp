#include "daemon/import/import.h"
#include "libop/session/session_dir.h"
#include "libutil++/base/error.h"
#include "libutil++/os/options.h"

namespace op {
namespace {

/// The options of OProfile's opimport, which converts one sample file.
struct sample_file_options {
    std::string abi;
    std::string output;
    bool force = false;
};

/// Nothing after --help or --version.
std::optional<strings> parse_arguments(int argc, const char** argv, import_request& request,
                                       sample_file_options& legacy)
{
    const auto add_label = [&](const std::string& text) { add_given_label(request.labels, "--label", text); };
    return parse_options(
        {"opimport", "[OPTION...] FILE..."},
        {
            {"session-dir", 0, "DIR", "where a perf recording's session goes (default ./oprofile_data)",
             set_text(request.session_dir)},
            {"kallsyms", 0, "FILE", "the recording machine's /proc/kallsyms", set_text(request.kallsyms)},
            {"root", 'R', "DIR", "the top of the recording machine's file system", set_text(request.root)},
            {"label", 0, "KEY=VALUE", "give all samples this label; may be repeated", add_label},
            {"separate-cpu", 0, nullptr, "keep CPUs apart", set_flag(request.separate_cpu)},
            {"separate-thread", 0, nullptr, "keep processes and threads apart",
             set_flag(request.separate_thread)},
            {"separate-cgroup", 0, nullptr, "keep cgroups apart", set_flag(request.separate_cgroup)},
            {"abi", 'a', "FILE", "convert an OProfile sample file, whose origin had this abi file",
             set_text(legacy.abi)},
            {"output", 'o', "FILE", "where the converted sample file goes", set_text(legacy.output)},
            {"force", 'f', nullptr, "convert even if the layouts agree", set_flag(legacy.force)},
            {"verbose", 'V', nullptr, "accepted", ignore_option},
        },
        argc, argv);
}

void convert_as_oprofile_does(const std::string& input, const sample_file_options& options)
{
    // The abi file is only checked, since the sample file itself shows its layout.
    if (!open_regular(options.abi))
        fail("cannot read {}: {}; give the abi file of the origin's session folder", options.abi,
             errno_text());
    const bool was_converted = convert_sample_file(input, options.output, options.force);
    if (!was_converted)
        fail("{} has the local layout already; use it as it is, or add --force", input);
}

int run_opimport(int argc, const char** argv)
{
    import_request request{.session_dir = local_session_dir};
    sample_file_options legacy;
    const std::optional<strings> files = parse_arguments(argc, argv, request, legacy);
    if (!files)
        return 0;
    const bool imports_recordings = legacy.abi.empty() && legacy.output.empty() && !files->empty();
    const bool converts_one_file = !legacy.abi.empty() && !legacy.output.empty() && files->size() == 1;
    if (imports_recordings) {
        request.inputs = *files;
        import_perf_data(request);
    } else if (converts_one_file) {
        convert_as_oprofile_does(files->front(), legacy);
    } else {
        fail_usage("give perf recordings, or --abi, --output and one OProfile sample file; see "
                   "opimport --help");
    }
    return 0;
}

} // namespace
} // namespace op

int main(int argc, const char** argv)
{
    return op::run_main("opimport", [&] { return op::run_opimport(argc, argv); });
}
