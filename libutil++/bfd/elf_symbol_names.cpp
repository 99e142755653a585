// The part of elf_symbols that chooses among the names at one address.
#include "libutil++/bfd/elf_symbols.h"
#include "libutil++/bfd/symbol_version.h"

#include <algorithm>

namespace op {
namespace {

size_t leading_underscores_of(std::string_view name)
{
    return name.find_first_not_of('_');
}

/// The ways in which a user may write a name: a default version "f@@V2" is also "f" and "f@V2".
strings spellings_of_symbol(std::string_view name)
{
    strings spellings{std::string(name)};
    const size_t default_mark = name.find("@@");
    if (default_mark != std::string_view::npos) {
        spellings.emplace_back(without_symbol_version(name));
        spellings.push_back(std::string(name).erase(default_mark, 1));
    }
    return spellings;
}

void add_alias_once(symbol& function, std::string alias)
{
    const bool is_known =
        alias == function.name || std::ranges::find(function.aliases, alias) != function.aliases.end();
    if (!is_known)
        function.aliases.push_back(std::move(alias));
}

} // namespace

/// Whether another version of this name is a different function, so that the version is needed to tell them
/// apart.
bool elf_symbols::has_version_elsewhere(const entry& symbol_entry) const
{
    const std::string_view name = name_of(symbol_entry);
    if (!has_symbol_version(name))
        return false;
    const auto [first, last] = version_starts_.equal_range(without_symbol_version(name));
    return std::any_of(first, last,
                       [&](const auto& version) { return version.second != symbol_entry.start; });
}

symbol elf_symbols::merge_entries(std::span<const entry> at_one_address, u64 size) const
{
    // The best name is the public one, which a programmer would have written in a call. Lower is better, and
    // each line matters more than those below it.
    const auto rank = [&](const entry& candidate) {
        const std::string_view name = name_of(candidate);
        return std::tuple(
            !candidate.has_type,               // a function before a label
            name == "runtime.text",            // it marks the start of Go's code, and is no function
            bool{candidate.is_ifunc},          // the resolver's own name before its IFUNC's
            !has_symbol_version(name),         // a versioned name is part of a library's interface
            bool{candidate.is_local},          // a global before a local
            leading_underscores_of(name),      // "open" before "__open"
            !has_version_elsewhere(candidate), // keeps the versions of one function recognizable
            is_old_symbol_version(name),       // the default version first
            bool{candidate.is_weak},           // a strong symbol before a weak one
            without_symbol_version(name).size(), name);
    };
    std::vector<entry> ranked(at_one_address.begin(), at_one_address.end());
    std::sort(ranked.begin(), ranked.end(),
              [&](const entry& left, const entry& right) { return rank(left) < rank(right); });

    const entry& best = ranked.front();
    const std::string_view best_name = name_of(best);
    const bool needs_version = is_old_symbol_version(best_name) || has_version_elsewhere(best);
    symbol function{.start = link_address(best.start), .size = size};
    function.name = needs_version ? best_name : without_symbol_version(best_name);
    for (const entry& alias : ranked) {
        if (alias.is_thumb)
            function.thumb = true;
        if (alias.is_ifunc)
            function.indirect = true;
        const std::string_view name = name_of(alias);
        const bool has_no_other_spelling = name == function.name && !has_symbol_version(name);
        if (has_no_other_spelling) // the usual case, which then needs no copies
            continue;
        for (std::string& spelling : spellings_of_symbol(name))
            add_alias_once(function, std::move(spelling));
    }
    return function;
}

std::vector<bound_name> elf_symbols::names_of(const symbol& function) const
{
    std::vector<bound_name> names;
    for (const entry& candidate : entries_at(function.start.value))
        if (candidate.has_type && candidate.size == function.size)
            names.push_back({std::string(name_of(candidate)), candidate.is_local, candidate.is_weak});
    return names;
}

std::string elf_symbols::name_of_ifunc(link_address resolver) const
{
    const auto rank = [](std::string_view name) { // lower is better
        return std::tuple(name.empty(), leading_underscores_of(name), name.size());
    };
    std::string_view best;
    for (const entry& candidate : entries_at(resolver.value)) {
        const std::string_view name = without_symbol_version(name_of(candidate));
        if (candidate.is_ifunc && rank(name) < rank(best))
            best = name;
    }
    return std::string(best);
}

} // namespace op
