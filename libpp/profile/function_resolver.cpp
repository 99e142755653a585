#include "libpp/profile/function_resolver.h"

#include "libpp/profile/function_variants.h"
#include "libutil++/bfd/folding.h"

namespace op {
namespace {

/// The names of the identical functions that the linker or the compiler folded into this code, if there are
/// several.
strings names_folded_into(const symbol& found, image_kind kind, op_bfd& source)
{
    if (kind == image_kind::file)
        return source.folded_into(found);
    if (kind != image_kind::module)
        return {};
    // A module's symbols mostly come from kallsyms, so there are only the names to judge by. That is enough,
    // since a module has no aliases but its entry points.
    std::vector<bound_name> names{{found.name}};
    for (const std::string& alias : found.aliases)
        names.push_back({alias});
    return suspect_folding(names).names;
}

/// "left|right". Templates can be folded by the hundred, so the list is cut short.
std::string name_of_folded_code(strings names)
{
    constexpr size_t most_shown = 3;
    if (names.size() > most_shown) {
        names.resize(most_shown);
        names.emplace_back("...");
    }
    return join(names, "|");
}

link_address shown_start(const symbol& found, image_kind kind)
{
    if (kind == image_kind::anonymous) // leave out the generation
        return link_address(jit_address::of_symbol(found.start).address.value);
    return found.start;
}

/// An inlined function has no first instruction of its own, so the lowest line that is seen stands for its
/// start.
void keep_lowest_line(source_line& lowest, const source_line& seen)
{
    if (seen.line == 0 || seen.file != lowest.file)
        return;
    if (lowest.line == 0 || seen.line < lowest.line)
        lowest.line = seen.line;
}

} // namespace

std::string function_resolver::shown_name(const std::string& system_name, op_bfd& source) const
{
    return printable(
        demangle(system_name, options_.demangle, /*with_parameters=*/true, source.mangling_of(system_name)));
}

bool function_resolver::is_named_by(const strings& patterns, const std::string& name, const strings& aliases,
                                    mangling scheme) const
{
    if (patterns.empty())
        return false;
    const std::string origin(options_.filter_takes_parts ? origin_of_part(name) : name);
    strings other_names = aliases;
    if (options_.demangle == demangling::short_names)
        other_names.push_back(demangle(name, demangling::short_names, /*with_parameters=*/false, scheme));
    const auto names_it = [&](const std::string& pattern) {
        return names_function(pattern, name, other_names, scheme) ||
               (origin != name && names_function(pattern, origin, {}, scheme));
    };
    return std::ranges::any_of(patterns, names_it);
}

/// Applies -i and -e.
bool function_resolver::passes_symbol_filters(const std::string& name, const strings& aliases,
                                              mangling scheme) const
{
    const strings& included = options_.include_symbols;
    const bool is_included = included.empty() || is_named_by(included, name, aliases, scheme);
    return is_included && !is_named_by(options_.exclude_symbols, name, aliases, scheme);
}

/// Applies -i and -e to a function that is inlined into `host`.
bool function_resolver::selects_inlined(const std::string& name, const function& host) const
{
    const mangling scheme = host.source->mangling_of(name);
    if (!options_.filter_takes_inlined)
        return passes_symbol_filters(name, {}, scheme);
    const bool is_included = host.selected || is_named_by(options_.include_symbols, name, {}, scheme);
    return is_included && !is_named_by(options_.exclude_symbols, name, {}, scheme);
}

u32 function_resolver::source_of(u32 binary_number, const source_frame& level)
{
    if (level.where.file.empty())
        return no_index;
    if (!level.record) // a jitdump's lines have no record to look the file up by
        return profile_.source_files.add(sampled_source_of(binary_number, level));
    const auto [entry, is_new] = source_numbers_.try_emplace({binary_number, level.record});
    if (is_new)
        entry->second = profile_.source_files.add(sampled_source_of(binary_number, level));
    return entry->second;
}

function function_resolver::unnamed_code(u32 binary_number, u32 image_number)
{
    const std::string path = profile_.binaries[binary_number].path;
    return {.binary = binary_number,
            .image = image_number,
            .name = path,
            .system_name = path,
            .selected = passes_symbol_filters(path),
            .is_stub = binaries_.open(image_number).holds_stubs};
}

/// Of several variants, the one that starts at the lowest line stands for the function. A JIT may also
/// compile just a running loop, and may give one tier no lines.
void function_resolver::look_up_first_line(function& described, op_bfd& source, const symbol& found)
{
    const std::optional<source_frame> first = options_.lines ? source.first_line_of(found) : std::nullopt;
    if (!first)
        return;
    if (described.declared_in == no_index) {
        described.declared = first->where;
        described.declared_in = source_of(described.binary, *first);
    }
    keep_lowest_line(described.declared, first->where);
}

function function_resolver::named_function(const identity& wanted, u32 image_number, const symbol& found)
{
    const u32 binary_number = wanted.binary;
    const std::string name = wanted.variants_name.value_or(found.name);
    const opened_image& opened = binaries_.open(image_number);
    const image_kind kind = profile_.binaries[binary_number].kind;
    const mangling scheme = opened.source->mangling_of(name);
    function made{.binary = binary_number,
                  .image = image_number,
                  .system_name = printable(name),
                  .start = shown_start(found, kind),
                  .found = &found,
                  .source = opened.source.get(),
                  .selected = wanted.variants_name ? wanted.is_selected
                                                   : passes_symbol_filters(name, found.aliases, scheme),
                  .is_stub = opened.holds_stubs || found.name.ends_with("@plt"),
                  .stands_for_variants = wanted.variants_name.has_value()};

    for (const std::string& twin : names_folded_into(found, kind, *opened.source))
        made.twins.push_back(shown_name(twin, *opened.source));
    std::sort(made.twins.begin(), made.twins.end());
    made.name = made.twins.empty() ? shown_name(name, *opened.source) : name_of_folded_code(made.twins);

    look_up_first_line(made, *opened.source, found);
    return made;
}

function_resolver::identity function_resolver::identity_of(u32 image_number, const symbol* found)
{
    identity wanted{.binary = binaries_.binary_of(image_number)};
    if (!found)
        return wanted;
    const image& holder = profile_.data.samples.images[image_number].image;
    wanted.variants_name = name_of_variants(found->name, holder.kind, options_);
    if (wanted.variants_name) {
        strings other_names = found->aliases;
        other_names.push_back(*wanted.variants_name);
        wanted.is_selected = passes_symbol_filters(found->name, other_names);
    } else {
        wanted.section = holder.section;
        wanted.start = found->start.value;
    }
    return wanted;
}

u32 function_resolver::find_or_add(u32 image_number, const symbol* found)
{
    const auto next_number = static_cast<u32>(profile_.functions.size());
    const auto [entry, is_new] = function_numbers_.try_emplace(identity_of(image_number, found), next_number);
    const auto& [wanted, number] = *entry;
    if (is_new)
        profile_.functions.push_back(found ? named_function(wanted, image_number, *found)
                                           : unnamed_code(wanted.binary, image_number));
    else if (found && wanted.variants_name)
        look_up_first_line(profile_.functions[number], *binaries_.open(image_number).source, *found);
    return number;
}

u32 function_resolver::function_of(u32 image_number, const symbol* found)
{
    constexpr u64 start_of_unnamed_code = UINT64_MAX;
    const u64 start = found ? found->start.value : start_of_unnamed_code;
    const u32 slot = cached_starts_.add({image_number, location::from_bits(start)});
    const bool is_new = slot == cached_functions_.size();
    if (is_new)
        cached_functions_.push_back(find_or_add(image_number, found));
    return cached_functions_[slot];
}

u32 function_resolver::inlined_function(u32 outer, const source_frame& level)
{
    const auto next_number = static_cast<u32>(profile_.functions.size());
    const std::string name =
        name_of_variants(level.function, profile_.binary_of(outer).kind, options_).value_or(level.function);
    const auto [entry, is_new] = inlined_numbers_.try_emplace({outer, name}, next_number);
    if (is_new) {
        function made = profile_.functions[outer]; // it lies in the same binary and symbol
        made.name = shown_name(name, *made.source);
        made.system_name = printable(name);
        made.inlined_into = outer;
        made.declared = level.where;
        made.declared_in = source_of(made.binary, level);
        made.twins.clear();
        made.selected = selects_inlined(name, profile_.functions[outer]);
        profile_.functions.push_back(std::move(made));
    }
    keep_lowest_line(profile_.functions[entry->second].declared, level.where);
    return entry->second;
}

} // namespace op
