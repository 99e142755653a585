#include "libpp/annotate/files_to_list.h"

#include "libpp/output/row_order.h"
#include "libpp/profile/events.h"

namespace op {
namespace {

void add_each(std::map<u32, tallies>& sums, const std::map<u32, tallies>& more)
{
    for (const auto& [key, counts] : more)
        add_to(sums[key], counts);
}

/// By the numbers of `profile::source_files`.
std::vector<source_samples> samples_by_source(const profile& sampled)
{
    std::vector<source_samples> sources(sampled.source_files.size());
    for (const symbol_row& row : sampled.rows) {
        for (const address_row& address : row.addresses) {
            const site_frame& innermost = sampled.sites[address.site].frames[0];
            if (innermost.source == no_index)
                continue;
            source_samples& samples = sources[innermost.source];
            add_to(samples.total, address.counts);
            if (innermost.where.line == 0)
                add_to(samples.on_line_zero[row.function], address.counts);
            else
                add_to(samples.by_line[innermost.where.line], address.counts);
        }
        const function& declared = sampled.functions[row.function];
        if (declared.declared_in != no_index) {
            source_samples& samples = sources[declared.declared_in];
            add_to(samples.functions_starting_at[declared.declared.line][row.function], row.counts);
        }
    }
    return sources;
}

/// A glob may match the whole path, or any tail of it that starts after a slash.
bool any_glob_names_file(const strings& globs, const std::string& path)
{
    return std::any_of(globs.begin(), globs.end(), [&](const std::string& glob) {
        return glob_matches(glob, path) || glob_matches("*/" + glob, path);
    });
}

bool passes_file_filters(const listing_options& options, const std::string& path)
{
    const bool is_included =
        options.include_files.empty() || any_glob_names_file(options.include_files, path);
    return is_included && !any_glob_names_file(options.exclude_files, path);
}

} // namespace

void source_samples::add(const source_samples& other)
{
    if (!other.total.empty())
        add_to(total, other.total);
    add_each(by_line, other.by_line);
    for (const auto& [line, functions] : other.functions_starting_at)
        add_each(functions_starting_at[line], functions);
    add_each(on_line_zero, other.on_line_zero);
}

files_to_list find_files_to_list(const profile& sampled, const listing_options& options,
                                 source_finder& finder)
{
    const auto reaches_threshold = [&](const tallies& total) {
        return !total.empty() && passes_threshold(total, sampled.totals, options.threshold);
    };
    const std::vector<source_samples> sources = samples_by_source(sampled);

    // Only sources with the same base name can turn out to be one file. So if these totals miss the
    // threshold, the files need not be sought.
    std::map<std::string_view, tallies> totals_by_name;
    for (u32 number = 0; number < sources.size(); ++number)
        if (!sources[number].total.empty())
            add_to(totals_by_name[base_name(sampled.source_files[number].shown)], sources[number].total);

    files_to_list result{.profile_has_lines = !totals_by_name.empty()};
    std::map<std::string, file_to_list> by_found_path;
    for (u32 number = 0; number < sources.size(); ++number) {
        const sampled_source& source = sampled.source_files[number];
        const bool may_reach_threshold = reaches_threshold(totals_by_name[base_name(source.shown)]);
        if (!may_reach_threshold || !passes_file_filters(options, source.shown))
            continue;
        const source_file* file = finder.find(source).file;
        if (!file) {
            add_to(result.samples_not_found, sources[number].total);
            continue;
        }
        const auto entry = by_found_path.try_emplace(file->path, file_to_list{source.shown, file}).first;
        entry->second.samples.add(sources[number]);
    }

    for (auto& [path, listed] : by_found_path)
        if (reaches_threshold(listed.samples.total))
            result.found.push_back(std::move(listed));
    std::stable_sort(result.found.begin(), result.found.end(), [&](auto& left, auto& right) {
        return total_weight(sampled, left.samples.total) > total_weight(sampled, right.samples.total);
    });
    return result;
}

} // namespace op
