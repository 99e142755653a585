#include "libpp/annotate/annotate.h"
#include "libpp/resolve/explain.h"
#include "libutil++/error.h"
#include "libutil++/os/folder.h"

namespace op {
namespace {

struct sampled_file {
    std::string recorded;
    tallies total;
    std::map<u32, tallies> lines;
    std::map<u32, std::map<u32, tallies>> functions; ///< by the line that they start on
    const image* built_into = nullptr;
};

/// Largest first. One name in two binaries may be two files, so a relative name is kept apart by binary.
std::vector<sampled_file> sampled_files_of(const profile& p)
{
    std::map<std::pair<std::string, u32>, sampled_file> files;
    const auto file_of = [&](const std::string& name, u32 binary) -> sampled_file& {
        return files[{name, name.starts_with('/') ? 0 : binary}];
    };
    for (const symbol_row& row : p.rows) {
        const function& f = p.functions[row.function];
        for (const address_row& address : row.addresses) {
            const source_line& where = p.sites[address.site].frames[0].where;
            if (where.line == 0)
                continue;
            sampled_file& file = file_of(where.file, f.binary);
            file.recorded = where.file;
            file.built_into = &p.data.samples.images[p.sites[address.site].image].image;
            add_to(file.total, address.counts);
            add_to(file.lines[where.line], address.counts);
        }
        if (f.declared.line != 0)
            add_to(file_of(f.declared.file, f.binary).functions[f.declared.line][row.function], row.counts);
    }
    std::vector<sampled_file> sorted;
    for (auto& [name, file] : files)
        if (!file.total.empty())
            sorted.push_back(std::move(file));
    std::stable_sort(sorted.begin(), sorted.end(),
                     [](auto& a, auto& b) { return sum_of(a.total).weight > sum_of(b.total).weight; });
    return sorted;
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
        text += margin(p, counts == file.lines.end() ? nullptr : &counts->second) + source.lines[number - 1];
        text += functions == file.functions.end() ? "\n" : function_totals(p, functions->second) + "\n";
    }
    for (auto beyond = file.lines.upper_bound(static_cast<u32>(source.lines.size()));
         beyond != file.lines.end(); ++beyond)
        text +=
            strf("{}/* line {}, past the end of this file */\n", margin(p, &beyond->second), beyond->first);
    return text;
}

bool is_wanted_file(const annotate_request& request, const std::string& path)
{
    const auto listed = [&](const strings& globs) {
        return std::any_of(globs.begin(), globs.end(), [&](auto& glob) {
            return glob_matches(glob, path) || glob_matches("*/" + glob, path);
        });
    };
    return (request.include_files.empty() || listed(request.include_files)) && !listed(request.exclude_files);
}

void write_annotated_file(const folder& place, const source_file& source, const std::string& text)
{
    if (absolute_path(place.path() + source.path) == source.path)
        fail("{} would be overwritten by its own listing; choose another --output-dir", source.path);
    write_all(place.create_below(source.path, is_readable_by_all(source.path) ? 0644 : 0600).get(), text,
              place.path() + source.path);
}

} // namespace

void write_annotated_source(const profile& p, const annotate_request& request, output& out)
{
    std::optional<folder> place;
    strings missing;
    u64 missing_samples = 0;
    size_t written = 0, with_lines = 0;
    for (const sampled_file& file : sampled_files_of(p)) {
        ++with_lines;
        if (!is_wanted_file(request, file.recorded) ||
            !passes_threshold(file.total, p.totals, request.report.threshold))
            continue;
        const auto source = find_source(file.recorded, request.search, file.built_into->content.build_id);
        if (!source) {
            missing.push_back(file.recorded);
            missing_samples += sum_of(file.total).count;
            continue;
        }
        if (file.lines.rbegin()->first > source->lines.size() ||
            (source->path == file.recorded && file.built_into->mtime != 0 &&
             source->mtime > file.built_into->mtime + 2'000'000'000))
            warn(strf("{} has changed since {} was built, so its lines may be off; give the sources of that "
                      "build with --search-dirs",
                      source->path, file.built_into->name));
        const std::string totals = strf("/* \n * Total samples for file : \"{}\"\n * \n * {}\n */\n\n\n",
                                        in_comment(file.recorded), format_counts(p, file.total));
        if (request.output_dir.empty()) {
            out.write((written == 0 ? opening_comment(p, request) : "") + totals +
                      annotated_lines(p, file, *source));
        } else {
            if (!place)
                place = folder::create(request.output_dir);
            write_annotated_file(*place, *source,
                                 annotated_lines(p, file, *source) + totals + opening_comment(p, request));
        }
        ++written;
    }
    out.flush();
    warn_about_lines(p);
    if (!missing.empty()) {
        const std::string text = strf("{} samples are in {} source file{} not found, such as {}; add the top "
                                      "of their tree with --search-dirs, and if need be --base-dirs",
                                      missing_samples, missing.size(),
                                      missing.size() == 1 ? " that was" : "s that were", missing[0]);
        if (written == 0)
            fail("{}", text);
        warn(text);
    }
    if (with_lines == 0)
        fail("no sampled code has source lines; mend the above, or use --assembly");
    if (written == 0)
        fail("no source file is left by the filters and the threshold; loosen them");
}

} // namespace op
