#include "libpp/profile/site_resolver.h"

namespace op {
namespace {

size_t expected_site_count(const loaded_samples& samples, const profile_options& options)
{
    if (!options.needs_sites() || options.site_per_function)
        return 0;
    size_t sampled_places = 0;
    for (const image_samples& sampled : samples.images)
        sampled_places += sampled.counts.rough_size();
    const size_t places_in_stacks = options.stacks ? samples.frames.size() : 0;
    return std::max(sampled_places, places_in_stacks);
}

} // namespace

site_resolver::site_resolver(profile& result, const profile_options& options, image_opener& opener)
    : profile_(result), options_(options), binaries_(result, options, opener),
      functions_(result, options, binaries_)
{
    const size_t sites = expected_site_count(result.data.samples, options);
    result.sites.reserve(sites);
    site_numbers_.reserve(sites);
}

site_resolver::resolved_address site_resolver::look_up(frame place)
{
    const image& described = profile_.data.samples.images[place.image].image;
    resolved_address resolved{.source = binaries_.open(place.image).source.get()};
    if (described.kind == image_kind::anonymous)
        resolved.address = place.where.as_jit_address().symbol_address();
    else if (described.kind == image_kind::interpreted)
        resolved.address = place.where.as_script_line().symbol_address();
    else if (resolved.source)
        resolved.address = resolved.source->address_of(place.where.as_offset());
    else
        resolved.address = to_link_address(described.segments, place.where.as_offset());
    if (resolved.source && resolved.address)
        resolved.found = resolved.source->symbol_at(*resolved.address);
    return resolved;
}

/// Innermost first. Empty if there are none, or the report has no use for them.
std::vector<source_frame> site_resolver::source_lines_at(const resolved_address& resolved) const
{
    const bool wants_lines = options_.lines || options_.inlines;
    if (!wants_lines || !resolved.source || !resolved.address)
        return {};
    const bool with_inlines = options_.inlines && resolved.found;
    return resolved.source->source_at(*resolved.address, with_inlines);
}

site_frame site_resolver::frame_in(u32 function_number, const source_frame& level)
{
    const function& holder = profile_.functions[function_number];
    // In DWARF's line table, a row with line 0 merely keeps the file of the row before it. The function's own
    // file is the better answer.
    const bool takes_functions_file = level.where.line == 0 && holder.declared_in != no_index;
    const u32 source = takes_functions_file ? holder.declared_in : functions_.source_of(holder.binary, level);
    return {function_number, level.where, source};
}

u32 site_resolver::function_at(frame place)
{
    return functions_.function_of(place.image, look_up(place).found);
}

u32 site_resolver::site_of(frame place)
{
    // A marker's location tells why its stack ends.
    const bool is_marker = profile_.data.samples.images[place.image].image.kind == image_kind::truncated;
    if (!options_.site_per_function || is_marker)
        return own_site_of(place);
    const u32 function_number = function_at(place);
    function_sites_.resize(profile_.functions.size(), no_index);
    if (function_sites_[function_number] == no_index)
        function_sites_[function_number] = own_site_of(place);
    return function_sites_[function_number];
}

/// Each distinct frame is resolved once.
u32 site_resolver::own_site_of(frame place)
{
    const u32 number = site_numbers_.add(place);
    const bool is_known = number < profile_.sites.size();
    if (is_known)
        return number;

    const resolved_address resolved = look_up(place);
    u32 function_number = functions_.function_of(place.image, resolved.found);
    std::vector<source_frame> levels = source_lines_at(resolved);
    const bool has_own_line = profile_.data.samples.images[place.image].image.kind == image_kind::interpreted;
    if (has_own_line && !levels.empty()) // the symbol gives only the file
        levels[0].where.line = place.where.as_script_line().line;
    std::vector<site_frame> frames(std::max<size_t>(levels.size(), 1), {function_number});
    // From the real function inwards, since each level is inlined into the one outside it.
    for (size_t depth = 0; depth < levels.size(); ++depth) {
        const size_t level = levels.size() - 1 - depth;
        if (depth != 0)
            function_number = functions_.inlined_function(function_number, levels[level]);
        frames[level] = frame_in(function_number, levels[level]);
    }
    const link_address address = resolved.address.value_or(link_address(place.where.bits()));
    profile_.sites.push_back({place.image, place.where, address, std::move(frames)});
    return number;
}

} // namespace op
