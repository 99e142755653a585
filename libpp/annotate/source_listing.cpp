#include "libpp/annotate/listing_text.h"
#include "libpp/output/layout.h"
#include "libpp/profile/explain.h"
#include "libpp/sources/source_doubts.h"
#include "libutil++/base/error.h"
#include "libutil++/os/folder.h"

namespace op {
namespace {

struct sampled_file {
    std::string recorded;
    tallies total;
    std::map<u32, tallies> lines;
    std::map<u32, std::map<u32, tallies>> functions; ///< by the line that they start on
    std::map<u32, tallies> line_zero;                ///< by function
    const source_file* text = nullptr;

    void add(const sampled_file& other)
    {
        if (!other.total.empty())
            add_to(total, other.total);
        for (const auto& [line, counts] : other.lines)
            add_to(lines[line], counts);
        for (const auto& [line, starting] : other.functions)
            for (const auto& [function, counts] : starting)
                add_to(functions[line][function], counts);
        for (const auto& [function, counts] : other.line_zero)
            add_to(line_zero[function], counts);
    }
};

/// By the numbers of `profile::source_files`.
std::vector<sampled_file> samples_by_source(const profile& p)
{
    std::vector<sampled_file> files(p.source_files.size());
    for (const symbol_row& row : p.rows) {
        for (const address_row& address : row.addresses) {
            const site_frame& place = p.sites[address.site].frames[0];
            if (place.source == no_index)
                continue;
            sampled_file& file = files[place.source];
            add_to(file.total, address.counts);
            add_to(place.where.line == 0 ? file.line_zero[row.function] : file.lines[place.where.line],
                   address.counts);
        }
        if (const function& f = p.functions[row.function]; f.declared_in != no_index)
            add_to(files[f.declared_in].functions[f.declared.line][row.function], row.counts);
    }
    return files;
}

std::string function_totals(const profile& p, const std::map<u32, tallies>& functions)
{
    std::string text = " /* ";
    tallies total;
    for (const auto& [function, counts] : functions) {
        text += in_comment(p.functions[function].name) +
                (functions.size() == 1 ? " " : strf(" {}, ", format_counts(p, counts)));
        add_to(total, counts);
    }
    return strf("{}total: {} */", text, format_counts(p, total));
}

std::string annotated_lines(const profile& p, const sampled_file& file, const source_file& source)
{
    std::string text;
    for (u32 number = 1; number <= source.lines.size(); ++number) {
        const auto counts = file.lines.find(number);
        const auto functions = file.functions.find(number);
        text += margin(p, counts == file.lines.end() ? tallies() : counts->second) + source.lines[number - 1];
        text += functions == file.functions.end() ? "\n" : function_totals(p, functions->second) + "\n";
    }
    for (auto beyond = file.lines.upper_bound(static_cast<u32>(source.lines.size()));
         beyond != file.lines.end(); ++beyond)
        text +=
            strf("{}/* line {}, past the end of this file */\n", margin(p, beyond->second), beyond->first);
    // They come last, so that each line of the source keeps its number.
    for (const auto& [function, counts] : file.line_zero)
        text += strf("{}/* {}, {} */\n", margin(p, counts), in_comment(p.functions[function].name),
                     line_zero_text);
    return text;
}

bool is_wanted_file(const listing_options& request, const std::string& path)
{
    const auto listed = [&](const strings& globs) {
        return std::any_of(globs.begin(), globs.end(), [&](auto& glob) {
            return glob_matches(glob, path) || glob_matches("*/" + glob, path);
        });
    };
    return (request.include_files.empty() || listed(request.include_files)) && !listed(request.exclude_files);
}

struct files_to_list {
    std::vector<sampled_file> found; ///< largest first
    u64 samples_not_found = 0;
    bool any_has_lines = false;
};

/// Sources that turn out to be one file are added up.
files_to_list find_files_to_list(const profile& p, const listing_options& request, source_finder& finder)
{
    const std::vector<sampled_file> sources = samples_by_source(p);
    const auto is_large_enough = [&](const tallies& total) {
        return !total.empty() && passes_threshold(total, p.totals, request.threshold);
    };
    std::map<std::string_view, tallies> by_name; // the most that a file can come to
    for (u32 number = 0; number < sources.size(); ++number)
        if (!sources[number].total.empty())
            add_to(by_name[base_name(p.source_files[number].shown)], sources[number].total);

    files_to_list result{.any_has_lines = !by_name.empty()};
    std::map<std::string, sampled_file> by_path;
    for (u32 number = 0; number < sources.size(); ++number) {
        const sampled_source& source = p.source_files[number];
        if (!is_wanted_file(request, source.shown) || !is_large_enough(by_name[base_name(source.shown)]))
            continue;
        const source_file* text = finder.find(source).file;
        if (!text) {
            result.samples_not_found += sum_of(sources[number].total).count;
            continue;
        }
        by_path.try_emplace(text->path, sampled_file{.recorded = source.shown, .text = text})
            .first->second.add(sources[number]);
    }
    for (auto& [path, file] : by_path)
        if (is_large_enough(file.total))
            result.found.push_back(std::move(file));
    std::stable_sort(result.found.begin(), result.found.end(),
                     [](auto& a, auto& b) { return sum_of(a.total).weight > sum_of(b.total).weight; });
    return result;
}

void write_annotated_file(const folder& place, const source_file& source, const std::string& text)
{
    if (absolute_path(place.path() + source.path) == source.path)
        fail("{} would be overwritten by its own listing; choose another --output-dir", source.path);
    write_all(place.create_below(source.path, is_readable_by_all(source.path) ? 0644 : 0600).get(), text,
              place.path() + source.path);
}

} // namespace

void write_annotated_source(const profile& p, const listing_options& request, output& out)
{
    source_finder finder(p, request.search);
    const files_to_list files = find_files_to_list(p, request, finder);
    std::optional<folder> place;
    if (!files.found.empty() && request.output_dir.empty())
        out.write(opening_comment(p, request));
    else if (!files.found.empty())
        place = folder::create(request.output_dir);
    const auto write_files = [&] {
        for (const sampled_file& file : files.found) {
            const std::string totals = strf("/* \n * Total samples for file : \"{}\"\n * \n * {}\n */\n\n\n",
                                            in_comment(file.recorded), format_counts(p, file.total));
            const std::string lines = annotated_lines(p, file, *file.text);
            if (place)
                write_annotated_file(*place, *file.text, lines + totals + opening_comment(p, request));
            else
                out.write(totals + lines);
        }
    };
    out.write_then_warn(write_files, [&] {
        warn_about_lines(p);
        warn_about_doubts(finder, true);
        if (files.samples_not_found != 0 && !files.found.empty())
            warn(describe_missing_sources(finder, files.samples_not_found));
    });
    if (files.samples_not_found != 0 && files.found.empty())
        fail("{}", describe_missing_sources(finder, files.samples_not_found));
    if (!files.any_has_lines) {
        const auto has_code = [](const function& f) {
            return f.found && !f.source->code_of(*f.found).empty();
        };
        fail("no sampled code has source lines, for the reasons above{}",
             std::any_of(p.functions.begin(), p.functions.end(), has_code) ? "; --assembly needs none" : "");
    }
    if (files.found.empty())
        fail("no source file is left by the filters and the threshold; loosen them");
}

} // namespace op
