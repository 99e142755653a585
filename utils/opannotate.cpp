#include "libpp/annotate/annotate.h"
#include "libutil++/base/error.h"

int main(int argc, const char** argv)
{
    using namespace op;
    return run_main("opannotate", [&] {
        annotate_request r;
        option_table table = {
            {"source", 's', nullptr, "annotate source", set_flag(r.source)},
            {"assembly", 'a', nullptr, "annotate assembly; with --source, interleaved", set_flag(r.assembly)},
            {"output-dir", 'o', "DIR", "write one file for each source below this folder",
             set_text(r.output_dir)},
            {"search-dirs", 'd', "LIST", "folders to search for sources", add_to_list(r.search.search_dirs)},
            {"base-dirs", 'b', "LIST", "prefixes to remove from recorded paths first",
             add_to_list(r.search.base_dirs)},
            {"include-file", 0, "LIST", "only sources that match these globs", add_to_list(r.include_files)},
            {"exclude-file", 0, "LIST", "leave out sources that match these globs",
             add_to_list(r.exclude_files)},
            {"objdump-params", 0, "FLAGS", "objdump's -M, -l and --show-raw-insn",
             [&](auto& v) { r.objdump_parameters.push_back(v); }},
        };
        for (option& common : report_options(r.report, "txmieD"))
            table.push_back(std::move(common));
        const auto terms = parse_options(
            {"opannotate", "(--source | --assembly) [OPTION...] [PROFILE SPECIFICATION]"}, table, argc, argv);
        r.report.terms = terms.value_or(strings());
        r.report.command_line = command_line_of("opannotate", argc, argv);
        return terms ? run_opannotate(std::move(r)) : 0;
    });
}
