#include "libpp/browse/sampled_lines.h"

namespace op::browse {
namespace {

/// For each of the profile's sources, whether it is the same file as `source`, as a header of two binaries
/// is.
std::vector<bool> sources_like(const sampled_source& source, source_finder& finder)
{
    const source_file* file = finder.find(source).file;
    std::vector<bool> is_same;
    for (const sampled_source& other : finder.searched_profile().source_files) {
        if (!file)
            is_same.push_back(other.binary == source.binary && other.shown == source.shown);
        else
            is_same.push_back(base_name(other.shown) == base_name(source.shown) && finder.find(other).file &&
                              finder.find(other).file->path == file->path);
    }
    return is_same;
}

} // namespace

sampled_lines sampled_lines_in(const page_request& request, const sampled_source& source,
                               source_finder& finder, u32 symbol)
{
    const std::vector<bool> is_in_file = sources_like(source, finder);
    sampled_lines found;
    site_owners owners;
    for (const site& place : request.all.sampled.sites) {
        std::vector<u32>& lines = owners.emplace_back();
        for (const site_frame& level : place.frames) {
            if (level.source == no_index || !is_in_file[level.source]) {
                lines.push_back(no_index);
                continue;
            }
            const u32 number = found.lines.add(level.where.line);
            const u32 holder = request.all.function_symbols[level.function];
            lines.push_back(number);
            found.symbols.resize(found.lines.size(), symbol);
            const bool has_samples = request.chosen.symbol_costs()[holder].total.count != 0;
            if (has_samples)
                found.symbols[number] = holder;
        }
    }
    found.costs = request.chosen.add_up(owners, found.lines.size());
    return found;
}

} // namespace op::browse
