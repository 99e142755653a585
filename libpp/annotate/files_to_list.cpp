#include "libpp/annotate/files_to_list.h"

#include "libpp/output/row_order.h"
#include "libpp/profile/events.h"
#include "libpp/profile/line_costs.h"

namespace op {
namespace {

void add_each(std::map<u32, tallies>& sums, const std::map<u32, tallies>& more)
{
    for (const auto& [key, counts] : more)
        add_to(sums[key], counts);
}

/// The function itself, or for an inlined one the function that holds its code.
u32 holder_of_code(const profile& sampled, u32 function_number)
{
    while (sampled.functions[function_number].inlined_into != no_index)
        function_number = sampled.functions[function_number].inlined_into;
    return function_number;
}

/// By the numbers of `profile::source_files`.
std::vector<source_samples> samples_by_source(const profile& sampled)
{
    std::vector<source_samples> sources(sampled.source_files.size());
    for (const symbol_row& row : sampled.rows) {
        const u32 holder = holder_of_code(sampled, row.function);
        for (const address_row& address : row.addresses) {
            const site_frame& innermost = sampled.sites[address.site].frames[0];
            if (innermost.source == no_index)
                continue;
            source_samples& samples = sources[innermost.source];
            add_to(samples.total, address.counts);
            if (innermost.where.line == 0)
                add_to(samples.on_line_zero[holder], address.counts);
            else
                add_to(samples.by_line[innermost.where.line], address.counts);
        }
        const function& declared = sampled.functions[holder];
        if (declared.declared_in != no_index) {
            source_samples& samples = sources[declared.declared_in];
            add_to(samples.functions_starting_at[declared.declared.line][holder], row.counts);
        }
    }
    return sources;
}

/// `files` has a number for each source, or no_index. Gives the samples whose stacks pass through each of
/// those numbers, or with `by_line` through each of their lines: the key is then the number, and the line
/// below it.
std::map<u64, tallies> samples_through(const profile& sampled, const std::vector<u32>& files, bool by_line)
{
    return inclusive_costs(sampled, [&](const site_frame& level) -> std::optional<u64> {
        const bool counts = level.source != no_index && files[level.source] != no_index &&
                            sampled.functions[level.function].selected;
        if (!counts)
            return std::nullopt;
        return by_line ? u64{files[level.source]} << 32 | level.where.line : files[level.source];
    });
}

/// For each source, the samples in it and in its namesakes. Only sources with the same base name can turn out
/// to be one file. So if these totals miss the threshold, the files need not be sought.
std::vector<tallies> totals_with_namesakes(const profile& sampled, const std::vector<source_samples>& sources,
                                           bool inclusive)
{
    interner<std::string_view> names;
    std::vector<u32> name_numbers;
    for (const sampled_source& source : sampled.source_files)
        name_numbers.push_back(names.add(base_name(source.shown)));
    std::map<u64, tallies> by_name;
    if (inclusive)
        by_name = samples_through(sampled, name_numbers, /*by_line=*/false);
    for (u32 number = 0; number < sources.size() && !inclusive; ++number)
        add_to(by_name[name_numbers[number]], sources[number].total);

    std::vector<tallies> totals;
    totals.reserve(name_numbers.size());
    for (const u32 name : name_numbers)
        totals.push_back(by_name[name]);
    return totals;
}

/// `file_numbers` has, for each source, its number in `files`, or no_index.
void add_inclusive_samples(const profile& sampled, const std::vector<u32>& file_numbers,
                           std::vector<file_to_list>& files)
{
    for (auto& [number, counts] : samples_through(sampled, file_numbers, /*by_line=*/false))
        files[number].inclusive_total = std::move(counts);
    for (auto& [key, counts] : samples_through(sampled, file_numbers, /*by_line=*/true))
        files[key >> 32].inclusive_by_line[static_cast<u32>(key)] = std::move(counts);

    const auto function_of = [&](const site_frame& level) -> std::optional<u64> {
        const bool is_selected = sampled.functions[level.function].selected;
        return is_selected ? std::optional(holder_of_code(sampled, level.function)) : std::nullopt;
    };
    for (auto& [key, counts] : inclusive_costs(sampled, function_of)) {
        const auto number = static_cast<u32>(key);
        const function& caller = sampled.functions[number];
        if (caller.declared_in == no_index || file_numbers[caller.declared_in] == no_index)
            continue;
        file_to_list& listed = files[file_numbers[caller.declared_in]];
        listed.inclusive_by_function[number] = std::move(counts);
        listed.samples.functions_starting_at[caller.declared.line].try_emplace(number,
                                                                               sampled.classes.size());
    }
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

    const std::vector<tallies> name_totals = totals_with_namesakes(sampled, sources, options.inclusive);

    files_to_list result{.profile_has_lines = !std::ranges::all_of(name_totals, &tallies::empty)};
    interner<std::string> found_paths;
    std::vector<u32> file_numbers(sources.size(), no_index);
    for (u32 number = 0; number < sources.size(); ++number) {
        const sampled_source& source = sampled.source_files[number];
        if (!reaches_threshold(name_totals[number]) || !passes_file_filters(options, source.shown))
            continue;
        const source_file* file = finder.find(source).file;
        if (!file) {
            add_to(result.samples_not_found, sources[number].total);
            // Every stack passes through the C library's start code, which is not worth a warning.
            const bool has_own_callers =
                options.inclusive && !is_system_path(sampled.binaries[source.binary].path);
            result.lacks_a_file = result.lacks_a_file || has_own_callers || !sources[number].total.empty();
            continue;
        }
        file_numbers[number] = found_paths.add(file->path);
        if (file_numbers[number] == result.found.size())
            result.found.push_back({source.shown, file});
        result.found[file_numbers[number]].samples.add(sources[number]);
    }
    if (options.inclusive)
        add_inclusive_samples(sampled, file_numbers, result.found);

    const auto total_of = [&](const file_to_list& listed) -> const tallies& {
        return options.inclusive ? listed.inclusive_total : listed.samples.total;
    };
    std::erase_if(result.found,
                  [&](const file_to_list& listed) { return !reaches_threshold(total_of(listed)); });
    std::ranges::sort(result.found, {}, [](const file_to_list& listed) { return listed.file->path; });
    std::ranges::stable_sort(result.found, std::greater<>(), [&](const file_to_list& listed) {
        return total_weight(sampled, total_of(listed));
    });
    return result;
}

} // namespace op
