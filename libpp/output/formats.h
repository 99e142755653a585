#pragma once

#include "libpp/output/report.h"

/// The table of opreport's output formats. Parsing --format, --help, the checks of flags and the choice of
/// what to resolve all read it, and no other code knows a format's name.
namespace op {

/// What a profile must hold for a format, whatever the flags say.
struct format_needs {
    bool symbols = false;         ///< `profile::rows`
    bool addresses = false;       ///< `symbol_row::addresses`
    bool lines = false;           ///< source files and lines
    bool inlines = false;         ///< inlined calls, as frames of their own
    bool stacks = false;          ///< `profile::stack_rows`; an image's name then selects whole stacks
    bool stack_addresses = true;  ///< without them, stacks tell apart only functions
    bool all_labels = false;      ///< it shows every label, so the user is told of any that was folded
    bool timeline = false;        ///< `report::timeline`
    bool code_of_details = false; ///< with --details, each function's machine code
    bool costs = false;           ///< a comparison is by cost, unless --compare=share is given
    bool short_names = false;     ///< -D short is the default
    /// -i and -e also apply to what is inlined into a function, unless --inline is given.
    bool filter_takes_inlined = false;
    bool warnings = false; ///< `report_origin::warnings`, with all of them given before the writer runs
    wall_use wall = wall_use::never;
};

/// The flags that a format can be combined with. opreport refuses the others.
struct format_takes {
    bool call_graph = false; ///< --callgraph
    bool totals = false;     ///< --accumulated and --global-percent
    bool row_layout = true;  ///< --details, --show-address, --sort and --reverse-sort
    bool comparison = false; ///< { BASELINE } { NEW }
    bool series = false;     ///< --interval and --follow
    bool top = false;        ///< --top
};

struct output_format {
    std::string name;   ///< as --format takes it
    std::string title;  ///< as a message calls it
    strings extensions; ///< usual for this format; -o with one of them hints at it, but does not choose it
    format_needs needs;
    format_takes takes;
    bool is_binary = false; ///< it is never written to a terminal
    report_writer* write = nullptr;
};

/// The first is the default.
const std::vector<output_format>& output_formats();

/// Ignores letter case and blanks around the name. Throws if there is no such format.
const output_format& output_format_named(const std::string& name);

/// "text, xml, ... or html".
std::string output_format_names();
/// "CSV or JSON": the formats that take a flag, or with `takes_it` false those that do not.
std::string output_format_titles(bool format_takes::*flag, bool takes_it = true);

} // namespace op
