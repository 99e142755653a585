#pragma once

#include "libpp/browse/pages.h"
#include "libpp/sources/source_files.h"

/// What the pages of source and of assembly share.
namespace op::browse {

/// The sites of a symbol that a page of code is about, with the value of the samples that pass each. If the
/// topic names a callee, they are those that call it.
std::map<u32, u64> sites_to_show(const page_request& request, u32 symbol);

/// The keys of a map, those with the largest value first.
template <typename Key>
std::vector<Key> hottest_first(const std::map<Key, u64>& values)
{
    std::vector<Key> keys;
    keys.reserve(values.size());
    for (const auto& entry : values)
        keys.push_back(entry.first);
    std::ranges::stable_sort(keys, std::greater(), [&](const Key& key) { return values.at(key); });
    return keys;
}

/// Sets a page's parts from their values, and chooses `wanted`, or else the hottest. There must be some.
void choose_part(page& made, const std::map<std::string, u64>& values, const std::string& wanted);

/// Makes a line of source or assembly printable, and its tabs blanks.
std::string shown_code(std::string_view line, size_t tab_width = 4);

/// What opannotate would warn of, for the sources that a finder has been asked for.
strings notes_on_sources(const source_finder& finder);

} // namespace op::browse
