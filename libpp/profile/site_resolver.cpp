#include "libpp/profile/site_resolver.h"

#include "libpp/resolve/image_recordings.h"
#include "libutil++/bfd/folding.h"

namespace op {
namespace {

/// A module's names mostly come from kallsyms, which tells nothing else; and a module has no other aliases.
strings folded_in_module(const symbol& found)
{
    std::vector<bound_name> names{{found.name}};
    for (const std::string& alias : found.aliases)
        names.push_back({alias});
    return suspect_folding(names).names;
}

/// "left|right". Templates can be folded by the hundred, so the list is cut short.
std::string name_of_twins(const strings& twins)
{
    constexpr size_t most_shown = 3;
    strings shown = twins;
    if (shown.size() > most_shown) {
        shown.resize(most_shown);
        shown.emplace_back("...");
    }
    return join(shown, "|");
}

} // namespace

std::string shown_path(const image& described)
{
    if (described.kind == image_kind::anonymous)
        return printable(strf("{} (tgid:{} range:{:#x}-{:#x})", described.name, described.tgid,
                              described.low.value, described.high.value));
    return printable(described.name);
}

site_resolver::site_resolver(profile& p, const profile_options& options, image_opener& opener)
    : profile_(p), options_(options), opener_(opener), binaries_(p.data.samples.images.size(), no_index),
      recordings_(recordings_of_images(p.data.samples)), opened_(binaries_.size())
{
    size_t places = 0;
    for (const image_samples& one : p.data.samples.images)
        places += options.needs_sites() ? one.counts.rough_size() : 0;
    places = std::max<size_t>(places, options.stacks ? p.data.samples.frames.size() : 0);
    p.sites.reserve(places);
    site_numbers_.reserve(places);
}

u32 site_resolver::binary_of(u32 image)
{
    if (binaries_[image] != no_index)
        return binaries_[image];
    // The same bytes under the same name are one binary, in whatever folder and on whichever machine.
    const op::image& described = profile_.data.samples.images[image].image;
    const std::string path = shown_path(described);
    const bool is_identified = described.content.code != 0 || !described.content.build_id.empty();
    // A module's stubs differ from one load to the next, and still belong to it.
    const bool is_built_module = described.kind == image_kind::module && !described.content.build_id.empty();
    const u64 content = is_built_module ? hash_bytes(described.content.build_id) : described.content_key();
    const auto [known, fresh] =
        binary_numbers_.try_emplace({content, is_identified ? std::string(base_name(path)) : path},
                                    static_cast<u32>(profile_.binaries.size()));
    if (fresh)
        profile_.binaries.push_back(
            {path, std::string(base_name(path)), image, described.kind, nullptr, recordings_[image]});
    return binaries_[image] = known->second;
}

opened_image& site_resolver::opened(u32 image)
{
    if (!opened_[image]) {
        opened_[image] =
            opener_.open(profile_.data.samples.images[image], profile_.data.recordings[recordings_[image]],
                         options_.lines || options_.inlines || options_.code);
        profile_.sources.push_back(opened_[image]);
        // Of a module's sections, the one with the most to say stands for it.
        const auto worth = [](const opened_image& one) {
            return std::pair(!one.holds_stubs, one.source != nullptr);
        };
        if (binary& b = profile_.binaries[binary_of(image)];
            !b.opened || worth(*b.opened) < worth(*opened_[image]))
            b.opened = opened_[image];
    }
    return *opened_[image];
}

bool site_resolver::is_selected(const std::string& name, const strings& aliases) const
{
    const std::string origin(options_.filter_takes_parts ? origin_of_part(name) : name);
    const auto listed = [&](const strings& patterns) {
        return std::any_of(patterns.begin(), patterns.end(), [&](auto& pattern) {
            return names_function(pattern, name, aliases) ||
                   (origin != name && names_function(pattern, origin, {}));
        });
    };
    return (options_.include_symbols.empty() || listed(options_.include_symbols)) &&
           !listed(options_.exclude_symbols);
}

u32 site_resolver::source_of(u32 binary, const source_frame& level)
{
    if (level.where.file.empty())
        return no_index;
    const auto [known, fresh] = source_numbers_.try_emplace({binary, level.record});
    if (fresh || !level.record) // a jitdump's files have no records to tell them apart by
        known->second = profile_.source_files.add(sampled_source_of(binary, level));
    return known->second;
}

void site_resolver::describe_function(function& made, const symbol& found)
{
    const image_kind kind = profile_.binaries[made.binary].kind;
    const auto shown = [&](const std::string& name) { return printable(demangle(name, options_.demangle)); };
    made.found = &found;
    made.source = opened(made.image).source.get();
    made.start = kind == image_kind::anonymous
                     ? link_address(jit_address::of_symbol(found.start).address.value)
                     : found.start;
    made.system_name = printable(found.name);
    made.is_stub = made.is_stub || found.name.ends_with("@plt");
    const strings folded = kind == image_kind::module ? folded_in_module(found)
                           : kind == image_kind::file ? made.source->folded_into(found)
                                                      : strings();
    std::transform(folded.begin(), folded.end(), std::back_inserter(made.twins), shown);
    std::sort(made.twins.begin(), made.twins.end());
    made.name = made.twins.empty() ? shown(found.name) : name_of_twins(made.twins);
    if (const auto first = options_.lines ? made.source->first_line_of(found) : std::nullopt) {
        made.declared = first->where;
        made.declared_in = source_of(made.binary, *first);
    }
}

u32 site_resolver::function_of(u32 image, const symbol* found)
{
    const frame start{image, location::from_bits(found ? found->start.value : UINT64_MAX)};
    if (const u32 seen = starts_.add(start); seen < functions_at_.size())
        return functions_at_[seen];
    const op::image& described = profile_.data.samples.images[image].image;
    const u32 owner = binary_of(image);
    const auto [known, fresh] = function_numbers_.try_emplace(
        {owner, found ? described.section : "", found ? found->start.value : 0, found != nullptr},
        static_cast<u32>(profile_.functions.size()));
    functions_at_.push_back(known->second);
    if (!fresh)
        return known->second;
    function made{owner, image, profile_.binaries[owner].path, profile_.binaries[owner].path};
    made.is_stub = opened(image).holds_stubs;
    if (found)
        describe_function(made, *found);
    made.selected = found ? is_selected(found->name, found->aliases) : is_selected(made.name, {});
    profile_.functions.push_back(std::move(made));
    return known->second;
}

u32 site_resolver::inlined_function(u32 outer, const source_frame& level)
{
    const std::string& name = level.function;
    const source_line& where = level.where;
    const auto [known, fresh] =
        inlined_numbers_.try_emplace({outer, name}, static_cast<u32>(profile_.functions.size()));
    if (fresh) {
        function made = profile_.functions[outer];
        made.name = printable(demangle(name, options_.demangle));
        made.system_name = printable(name);
        made.inlined_into = outer;
        made.declared = where;
        made.declared_in = source_of(made.binary, level);
        made.twins.clear();
        made.selected = is_selected(name, {});
        profile_.functions.push_back(std::move(made));
    }
    if (source_line& first = profile_.functions[known->second].declared;
        first.file == where.file && where.line != 0)
        first.line = first.line == 0 ? where.line : std::min(first.line, where.line);
    return known->second;
}

std::pair<std::optional<link_address>, const symbol*> site_resolver::look_up(frame place)
{
    const image& described = profile_.data.samples.images[place.image].image;
    op_bfd* source = opened(place.image).source.get();
    std::optional<link_address> address;
    if (described.kind == image_kind::anonymous)
        address = place.where.as_jit_address().symbol_address();
    else if (source)
        address = source->address_of(place.where.as_offset());
    else
        address = to_link_address(described.segments, place.where.as_offset());
    return {address, source && address ? source->symbol_at(*address) : nullptr};
}

u32 site_resolver::site_of(frame place)
{
    if (const u32 number = site_numbers_.add(place); number < profile_.sites.size())
        return number;
    const auto [address, found] = look_up(place);
    op_bfd* source = opened(place.image).source.get();
    site made{place.image,
              place.where,
              address.value_or(link_address(place.where.bits())),
              {{function_of(place.image, found)}}};
    const auto lines = source && address && (options_.lines || options_.inlines)
                           ? source->source_at(*address, options_.inlines && found)
                           : std::vector<source_frame>();
    made.frames.resize(std::max<size_t>(lines.size(), 1), made.frames[0]);
    for (size_t level = lines.size(); level-- > 0;) {
        site_frame& here = made.frames[level];
        if (level + 1 < lines.size())
            here.function = inlined_function(made.frames[level + 1].function, lines[level]);
        const function& holder = profile_.functions[here.function];
        here.where = lines[level].where;
        // A row with line 0 merely keeps the file of the row before it.
        const bool takes_holders_file = here.where.line == 0 && holder.declared_in != no_index;
        here.source = takes_holders_file ? holder.declared_in : source_of(holder.binary, lines[level]);
    }
    profile_.sites.push_back(std::move(made));
    return static_cast<u32>(profile_.sites.size() - 1);
}

} // namespace op
