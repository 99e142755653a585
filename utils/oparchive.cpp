#include "libpp/commands/oparchive.h"

#include "libutil++/base/error.h"

int main(int argc, const char** argv)
{
    using namespace op;
    return run_main("oparchive", [&] {
        archive_request request;
        option_table table = {
            {"output-directory", 'o', "DIR", "where the archive goes; FILE.opz makes it one file",
             set_text(request.output)},
            {"no-binaries", 0, nullptr, "pack only the samples", set_flag(request.binaries, false)},
            {"list-files", 'l', nullptr, "only name the files", set_flag(request.list_only)},
            {"sources", 0, nullptr, "also pack the sampled source files", set_flag(request.sources)},
            {"search-dirs", 0, "LIST", "folders to search for those",
             add_to_list(request.search.search_dirs)},
            {"base-dirs", 0, "LIST", "prefixes to remove from recorded paths first",
             add_to_list(request.search.base_dirs)},
        };
        for (option& common : report_options(request.report, "x"))
            table.push_back(std::move(common));

        const auto terms = parse_options({"oparchive", "-o DIR|FILE.opz [OPTION...] [PROFILE SPECIFICATION]"},
                                         table, argc, argv);
        if (!terms) // --help or --version was answered
            return 0;
        request.report.terms = *terms;
        return run_oparchive(std::move(request));
    });
}
