#include "libpp/resolve/site_resolver.h"

namespace op {
namespace {

u16 elf_machine_of(std::string_view architecture)
{
    if (architecture == "x86_64")
        return EM_X86_64;
    return architecture == "aarch64"         ? EM_AARCH64
           : architecture.starts_with("arm") ? EM_ARM
           : architecture.ends_with("86")    ? EM_386
                                             : EM_NONE;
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
      opened_(binaries_.size())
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
    const auto [known, fresh] = binary_numbers_.try_emplace(
        {described.content_key(), is_identified ? std::string(base_name(path)) : path},
        static_cast<u32>(profile_.binaries.size()));
    if (fresh)
        profile_.binaries.push_back({path, std::string(base_name(path)), image, described.kind});
    return binaries_[image] = known->second;
}

opened_image& site_resolver::opened(u32 image)
{
    if (!opened_[image]) {
        const recording_info& info = profile_.data.recordings[0];
        opened_[image] = opener_.open(profile_.data.samples.images[image], info.kernel_release,
                                      elf_machine_of(info.architecture),
                                      options_.lines || options_.inlines || options_.code);
        profile_.sources.push_back(opened_[image]);
        if (binary& b = profile_.binaries[binary_of(image)]; !b.opened || !b.opened->source)
            b.opened = opened_[image];
    }
    return *opened_[image];
}

bool site_resolver::is_selected(const std::string& name, const strings& aliases) const
{
    const auto listed = [&](const strings& patterns) {
        return std::any_of(patterns.begin(), patterns.end(),
                           [&](auto& pattern) { return names_function(pattern, name, aliases); });
    };
    return (options_.include_symbols.empty() || listed(options_.include_symbols)) &&
           !listed(options_.exclude_symbols);
}

u32 site_resolver::function_of(u32 image, const symbol* found)
{
    const frame start{image, file_offset(found ? found->start.value : UINT64_MAX)};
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
    if (found) {
        made.name = printable(demangle(found->name, options_.demangle));
        made.system_name = printable(found->name);
        made.start = described.kind == image_kind::anonymous
                         ? link_address(without_generation(found->start.value))
                         : found->start;
        made.found = found;
        made.source = opened(image).source.get();
        if (const auto lines =
                options_.lines ? made.source->source_at(found->start, false) : std::vector<source_frame>();
            !lines.empty())
            made.declared = lines[0].where;
    }
    made.selected = found ? is_selected(found->name, found->aliases) : is_selected(made.name, {});
    profile_.functions.push_back(std::move(made));
    return known->second;
}

u32 site_resolver::inlined_function(u32 outer, const std::string& name, const source_line& where)
{
    const auto [known, fresh] =
        inlined_numbers_.try_emplace({outer, name}, static_cast<u32>(profile_.functions.size()));
    if (fresh) {
        function made = profile_.functions[outer];
        made.name = printable(demangle(name, options_.demangle));
        made.system_name = printable(name);
        made.inlined_into = outer;
        made.declared = where;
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
    const auto address =
        source ? source->address_of(place.offset) : to_link_address(described.segments, place.offset);
    return {address, source && address ? source->symbol_at(*address) : nullptr};
}

u32 site_resolver::site_of(frame place)
{
    if (const u32 number = site_numbers_.add(place); number < profile_.sites.size())
        return number;
    const auto [address, found] = look_up(place);
    op_bfd* source = opened(place.image).source.get();
    site made{place.image,
              place.offset,
              address.value_or(link_address(place.offset.value)),
              {{function_of(place.image, found)}}};
    const auto lines = source && address && (options_.lines || options_.inlines)
                           ? source->source_at(*address, options_.inlines && found)
                           : std::vector<source_frame>();
    if (!lines.empty()) {
        made.frames.resize(lines.size(), made.frames[0]);
        for (size_t level = lines.size(); level-- > 0;) {
            made.frames[level].where = lines[level].where;
            if (level + 1 < lines.size())
                made.frames[level].function = inlined_function(made.frames[level + 1].function,
                                                               lines[level].function, lines[level].where);
        }
    }
    profile_.sites.push_back(std::move(made));
    return static_cast<u32>(profile_.sites.size() - 1);
}

} // namespace op
