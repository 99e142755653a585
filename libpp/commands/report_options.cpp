#include "libpp/commands/report_options.h"

#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"

namespace op {
namespace {

demangling parse_demangling(const std::string& value)
{
    const std::string mode = lower(trim(value));
    if (mode == "none")
        return demangling::none;
    if (mode == "normal")
        return demangling::normal;
    if (mode == "smart")
        return demangling::smart;
    if (mode == "short")
        return demangling::short_names;
    fail_usage("--demangle: '{}' is not valid; give none, normal, smart or short", value);
}

auto add_to_symbol_list(strings& list)
{
    return [&list](const std::string& value) {
        for (std::string& name : split_symbol_list(value))
            list.push_back(std::move(name));
    };
}

option_table optional_report_options(report_request& request)
{
    profile_options& options = request.options;
    return {
        {"threshold", 't', "PERCENT", "hide entries below this share",
         [&](const std::string& value) { request.threshold = parse_percent("--threshold", value); }},
        {"exclude-dependent", 'x', nullptr, "keep only each application's own image",
         set_flag(options.exclude_dependent)},
        {"merge", 'm', "LIST",
         "sum over cpu, tid, tgid, unitmask, lib, cgroup, or all of those; a JIT's tiers",
         [&](const std::string& value) { apply_merge(options, value); }},
        {"include-symbols", 'i', "LIST", "keep only these symbols: names or globs",
         add_to_symbol_list(options.include_symbols)},
        {"exclude-symbols", 'e', "LIST", "leave out these symbols",
         add_to_symbol_list(options.exclude_symbols)},
        {"demangle", 'D', "MODE", "none, normal, smart or short",
         [&](const std::string& value) {
             options.demangle = parse_demangling(value);
             request.has_chosen_demangling = true;
         }},
    };
}

option_table common_report_options(report_request& request)
{
    return {
        {"by", 0, "KEY[,KEY]", "split by labels, such as thread, process or container",
         [&](const std::string& list) { add_group_keys(request.options, list); }},
        {"session-dir", 0, "DIR", "where the samples are", set_text(request.session_dir)},
        {"image-path", 'p', "LIST", "folders to search for binaries, modules and debug files",
         add_to_list(request.image_path)},
        {"root", 'R', "DIR", "the top of the profiled machine's file system", set_text(request.root)},
        {"since", 0, "TIME", "leave out what is older: 10m, 03:10, today, or a date",
         set_text(request.since)},
        {"until", 0, "TIME", "leave out what is newer", set_text(request.until)},
        {"include-idle", 0, nullptr, "count idle CPUs and idle threads as rows",
         set_flag(request.options.include_idle)},
        {"verbose", 'V', "LIST", "tell which sessions and files are read", set_flag(request.verbose)},
    };
}

} // namespace

option_table report_options(report_request& request, std::string_view optional_letters)
{
    option_table table;
    for (option& flag : optional_report_options(request))
        if (optional_letters.find(flag.letter) != std::string_view::npos)
            table.push_back(std::move(flag));
    for (option& flag : common_report_options(request))
        table.push_back(std::move(flag));
    return table;
}

std::string command_line_of(const char* program, int argc, const char** argv)
{
    std::string line = strf("{} ", program);
    for (int i = 1; i < argc; ++i)
        line += printable(argv[i]) + " ";
    return line;
}

specification single_specification(const strings& terms)
{
    parsed_specification parsed = parse_specification(terms);
    if (parsed.baseline)
        fail_usage("only opreport compares profiles; leave out the braces");
    return std::move(parsed.main);
}

} // namespace op
