#include "libpp/commands/report_source.h"

#include "libop/session/session_dir.h"
#include "libpp/commands/advice.h"
#include "libpp/profile/build_profile.h"
#include "libpp/profile/explain.h"
#include "libpp/select/sessions.h"
#include "libpp/select/times.h"
#include "libutil++/base/error.h"
#include "libutil++/base/quantity.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

search_places places_for(const report_request& request, const specification& spec, const strings& sessions)
{
    search_places places{{}, request.root, request.image_path, sessions};
    for (const std::string& archive : spec.archives)
        places.archives.push_back(absolute_path(archive));
    for (const std::string& word : spec.words)
        if (path_exists(word) && !is_folder(word))
            places.named_files.push_back(absolute_path(word));
    for (const std::string& place : request.image_path)
        if (!is_folder(place))
            warn(strf("--image-path: {} is not a folder, and is passed over", place));
    if (!request.root.empty() && !is_folder(request.root))
        fail("--root: {} is not a folder; give the top of the target's file system", request.root);
    return places;
}

demangling parse_demangling(const std::string& value)
{
    const std::string mode = lower(trim(value));
    if (mode != "none" && mode != "normal" && mode != "smart")
        fail_usage("--demangle: '{}' is not valid; give none, normal or smart", value);
    return mode == "none" ? demangling::none : mode == "smart" ? demangling::smart : demangling::normal;
}

} // namespace

option_table report_options(report_request& r, std::string_view shared)
{
    const auto add_symbols = [](strings& list) {
        return [&list](const std::string& value) {
            for (std::string& name : split_symbol_list(value))
                list.push_back(std::move(name));
        };
    };
    option_table table = {
        {"threshold", 't', "PERCENT", "hide entries below this share",
         [&](auto& v) { r.threshold = parse_percent("--threshold", v); }},
        {"exclude-dependent", 'x', nullptr, "keep only each application's own image",
         set_flag(r.options.exclude_dependent)},
        {"merge", 'm', "LIST", "sum over cpu, tid, tgid, unitmask, lib, cgroup, or all",
         [&](auto& v) { apply_merge(r.options, v); }},
        {"include-symbols", 'i', "LIST", "keep only these symbols: names or globs",
         add_symbols(r.options.include_symbols)},
        {"exclude-symbols", 'e', "LIST", "leave out these symbols", add_symbols(r.options.exclude_symbols)},
        {"demangle", 'D', "MODE", "none, normal or smart",
         [&](auto& v) { r.options.demangle = parse_demangling(v); }},
    };
    std::erase_if(table, [&](const option& o) { return shared.find(o.letter) == std::string_view::npos; });
    table.insert(
        table.end(),
        {
            {"session-dir", 0, "DIR", "where the samples are", set_text(r.session_dir)},
            {"image-path", 'p', "LIST", "folders to search for binaries, modules and debug files",
             add_to_list(r.image_path)},
            {"root", 'R', "DIR", "the top of the profiled machine's file system", set_text(r.root)},
            {"since", 0, "TIME", "leave out what is older: 10m, 03:10, today, or a date", set_text(r.since)},
            {"until", 0, "TIME", "leave out what is newer", set_text(r.until)},
            {"include-idle", 0, nullptr, "count idle time as rows", set_flag(r.options.include_idle)},
            {"verbose", 'V', "LIST", "tell which sessions and files are read", set_flag(r.verbose)},
        });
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

report_source::report_source(const report_request& request, specification spec)
    : request_(request), spec_(std::move(spec)),
      range_(parse_time_range(request.since, request.until, wall_now())),
      sessions_(
          find_sessions(spec_, request.session_dir.empty() ? default_session_dir() : request.session_dir)),
      opener_(places_for(request, spec_, sessions_))
{
    raise_descriptor_limit();
}

std::vector<time_span> report_source::intervals(strings* damage) const
{
    std::vector<time_span> all;
    for (const std::string& path : sessions_) {
        if (holds_oprofile_session(path))
            continue;
        const std::vector<time_span> spans = list_intervals(path, range_, damage);
        all.insert(all.end(), spans.begin(), spans.end());
    }
    if (sessions_.size() > 1)
        std::stable_sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.start < b.start; });
    return all;
}

profile report_source::read(read_request request)
{
    request.range = range_;
    profile p = build_profile(read_sessions(sessions_, request), spec_, request_.options, opener_);
    for (const std::string& path : request_.verbose ? sessions_ : strings())
        warn("read the session " + path);
    for (const binary& b : p.binaries)
        if (request_.verbose && b.opened)
            warn(strf("{}: symbols from {}", b.path,
                      b.opened->symbols_from.empty() ? "nowhere" : b.opened->symbols_from));
    return p;
}

profile report_source::read_some(read_request request)
{
    profile p = read(std::move(request));
    if (sum_of(p.totals).count != 0) {
        if (request_.session_dir.empty() && spec_.archives.empty())
            std::fputs(
                strf("Using {}/samples/ for samples directory.\n", printable(default_session_dir())).c_str(),
                stderr);
        return p;
    }
    warn_about_losses(p);
    fail("{}", why_empty(p, spec_, range_, sessions_));
}

} // namespace op
