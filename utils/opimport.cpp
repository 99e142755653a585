#include "daemon/import/import.h"
#include "libop/session/session_dir.h"
#include "libutil++/base/error.h"
#include "libutil++/os/options.h"

int main(int argc, const char** argv)
{
    using namespace op;
    return run_main("opimport", [&] {
        import_request r{.session_dir = local_session_dir};
        std::string abi, output;
        bool force = false;
        const auto files = parse_options(
            {"opimport", "[OPTION...] FILE..."},
            {
                {"session-dir", 0, "DIR", "where a perf recording's session goes (default ./oprofile_data)",
                 set_text(r.session_dir)},
                {"kallsyms", 0, "FILE", "the recording machine's /proc/kallsyms", set_text(r.kallsyms)},
                {"root", 'R', "DIR", "the top of the recording machine's file system", set_text(r.root)},
                {"separate-cpu", 0, nullptr, "keep CPUs apart", set_flag(r.separate_cpu)},
                {"separate-thread", 0, nullptr, "keep processes and threads apart",
                 set_flag(r.separate_thread)},
                {"separate-cgroup", 0, nullptr, "keep cgroups apart", set_flag(r.separate_cgroup)},
                {"abi", 'a', "FILE", "convert an OProfile sample file, whose origin had this abi file",
                 set_text(abi)},
                {"output", 'o', "FILE", "where the converted sample file goes", set_text(output)},
                {"force", 'f', nullptr, "convert even if the layouts agree", set_flag(force)},
                {"verbose", 'V', nullptr, "accepted", ignore_option},
            },
            argc, argv);
        if (!files)
            return 0;
        if (files->empty() || abi.empty() != output.empty() || (!abi.empty() && files->size() != 1))
            fail_usage("give perf recordings, or --abi, --output and one OProfile sample file; see "
                       "opimport --help");
        r.inputs = *files;
        if (abi.empty())
            import_perf_data(r);
        else if (!open_regular(abi)) // the sample file itself shows its layout
            fail("cannot read {}: {}; give the abi file of the origin's session folder", abi, errno_text());
        else if (!convert_sample_file(r.inputs[0], output, force))
            fail("{} has the local layout already; use it as it is, or add --force", r.inputs[0]);
        return 0;
    });
}
