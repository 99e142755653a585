#include "libpp/commands/opannotate.h"

#include "libutil++/base/error.h"

int main(int argc, const char** argv)
{
    using namespace op;
    return run_main("opannotate", [&] {
        opannotate_request request;
        listing_options& listing = request.listing;
        option_table table = {
            {"source", 's', nullptr, "annotate source", set_flag(listing.source)},
            {"assembly", 'a', nullptr, "annotate assembly; with --source, interleaved",
             set_flag(listing.assembly)},
            {"inclusive", 0, nullptr, "also give each source line all that it calls",
             set_flag(listing.inclusive)},
            {"output-dir", 'o', "DIR", "write one file for each source below this folder",
             set_text(listing.output_dir)},
            {"search-dirs", 'd', "LIST", "folders to search for sources",
             add_to_list(listing.search.search_dirs)},
            {"base-dirs", 'b', "LIST", "prefixes to remove from recorded paths first",
             add_to_list(listing.search.base_dirs)},
            {"include-file", 0, "LIST", "only sources that match these globs",
             add_to_list(listing.include_files)},
            {"exclude-file", 0, "LIST", "leave out sources that match these globs",
             add_to_list(listing.exclude_files)},
            {"objdump-params", 0, "FLAGS", "objdump's -M, -l and --show-raw-insn",
             [&](const std::string& flags) { listing.objdump_parameters.push_back(flags); }},
        };
        for (option& common : report_options(request.report, "txmieD"))
            table.push_back(std::move(common));

        const auto terms = parse_options(
            {"opannotate", "(--source | --assembly) [OPTION...] [PROFILE SPECIFICATION]"}, table, argc, argv);
        if (!terms) // --help or --version was answered
            return 0;
        request.report.terms = *terms;
        request.report.command_line = command_line_of("opannotate", argc, argv);
        return run_opannotate(std::move(request));
    });
}
