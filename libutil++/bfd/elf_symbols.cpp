#include "libutil++/bfd/elf_symbols.h"

#include "libutil++/bfd/code_symbols.h"
#include "libutil++/bfd/symbol_version.h"

#include <algorithm>

namespace op {

void elf_symbols::add_file(int fd, const elf_file& elf, const std::string& section)
{
    const code_symbol_reader reader(fd, elf);
    for (const symbol_table_kind table : {symbol_table_kind::symtab, symbol_table_kind::dynsym}) {
        const std::string_view names = reader.names(table);
        const bool names_stay_mapped =
            table == symbol_table_kind::dynsym && !mapped_names_owner_ && names.ends_with('\0');
        if (names_stay_mapped) {
            mapped_names_owner_ = elf;
            mapped_names_ = names;
            mapped_names_file_ = files_;
            mapped_names_section_ = elf.section_of_type(SHT_DYNSYM)->header.sh_link;
        } else {
            copied_names_.reserve(copied_names_.size() + names.size());
        }
        entries_.reserve(entries_.size() + reader.most_symbols(table));
        reader.for_each(table, section,
                        [&](const code_symbol& found) { add_symbol(found, names_stay_mapped); });
    }
    ++files_;
}

void elf_symbols::add_symbol(const code_symbol& found, bool is_in_mapped_table)
{
    entry added{.start = found.start,
                .size = found.size,
                .section_end = found.section_end,
                .name_offset = found.name_offset,
                .is_local = found.is_local,
                .is_weak = found.is_weak,
                .is_ifunc = found.is_ifunc,
                .is_thumb = found.is_thumb,
                .has_type = found.has_type};
    // A label's name must be examined, and a version must be appended to its name. Any other can stay unread.
    const bool has_valid_name = found.name_offset != 0 && found.name_offset < mapped_names_.size();
    const bool name_can_stay_unread = found.has_type && found.version.empty();
    if (is_in_mapped_table && has_valid_name && name_can_stay_unread) {
        added.has_mapped_name = true;
        entries_.push_back(added);
        return;
    }

    const std::string_view name = found.name;
    if (is_mapping_symbol(name)) {
        mapping_symbols_[found.start] = name[1];
        return;
    }
    const bool is_local_label = name.starts_with(".L");
    if (name.empty() || is_local_label)
        return;
    added.name_offset = static_cast<u32>(copied_names_.size());
    entries_.push_back(added);

    const bool name_has_version = has_symbol_version(name);
    copied_names_ += name;
    if (!name_has_version && !found.version.empty()) {
        copied_names_ += found.is_old_version ? "@" : "@@";
        copied_names_ += found.version;
    }
    copied_names_ += '\0';
    if (name_has_version || !found.version.empty())
        version_starts_.emplace(without_symbol_version(name), found.start);
}

void elf_symbols::finish()
{
    std::sort(entries_.begin(), entries_.end(), [](const entry& left, const entry& right) {
        return left.start != right.start ? left.start < right.start : left.size < right.size;
    });
    find_highest_ends();
}

void elf_symbols::find_highest_ends()
{
    highest_ends_.reserve(entries_.size());
    u64 highest_end = 0;
    for (const entry& symbol_entry : entries_) {
        highest_end = std::max(highest_end, symbol_entry.end());
        highest_ends_.push_back(highest_end);
    }
}

std::string_view elf_symbols::name_of(const entry& symbol_entry) const
{
    const char* names = symbol_entry.has_mapped_name ? mapped_names_.data() : copied_names_.c_str();
    return names + symbol_entry.name_offset;
}

std::span<const elf_symbols::entry> elf_symbols::entries_at(u64 start) const
{
    // Not ranges::equal_range(), whose result clang 14 cannot compile with libstdc++.
    const auto first = std::ranges::lower_bound(entries_, start, {}, &entry::start);
    const auto last =
        std::find_if(first, entries_.end(), [&](const entry& other) { return other.start != start; });
    return {first, last};
}

/// All the entries at one address share one function. `size` is used only by the call that makes it.
const symbol& elf_symbols::function_of(const entry& symbol_entry, u64 size)
{
    if (symbol_entry.function_number == 0) {
        const std::span<const entry> aliases = entries_at(symbol_entry.start);
        functions_.push_back(merge_entries(aliases, size));
        for (const entry& alias : aliases)
            alias.function_number = static_cast<u32>(functions_.size());
    }
    return functions_[symbol_entry.function_number - 1];
}

elf_symbols::match elf_symbols::find(link_address address)
{
    const auto next = std::ranges::upper_bound(entries_, address.value, {}, &entry::start);
    if (next == entries_.begin())
        return {};
    const auto nearest_index = static_cast<size_t>(next - entries_.begin()) - 1;

    // Symbols can nest, so the search goes back for as long as some earlier one reaches the address.
    for (size_t count = nearest_index + 1; count > 0 && highest_ends_[count - 1] > address.value; --count) {
        const entry& candidate = entries_[count - 1];
        if (address.value - candidate.start < candidate.size)
            return {&function_of(candidate, candidate.size), true};
    }

    // A label inside a function says nothing about the code that follows that function.
    const entry& nearest = entries_[nearest_index];
    const bool is_inside_function = highest_ends_[nearest_index] > nearest.start;
    if (nearest.size != 0 || is_inside_function)
        return {};
    const u64 end = next == entries_.end() ? nearest.section_end : std::min(nearest.section_end, next->start);
    if (address.value >= end)
        return {};
    return {&function_of(nearest, end - nearest.start), false};
}

std::vector<const symbol*> elf_symbols::all()
{
    std::vector<const symbol*> functions;
    for (size_t index = 0; index < entries_.size(); ++index) {
        const entry& current = entries_[index];
        const bool is_largest_at_its_address =
            index + 1 == entries_.size() || entries_[index + 1].start != current.start;
        if (is_largest_at_its_address)
            functions.push_back(&function_of(current, current.size));
    }
    return functions;
}

std::optional<link_address> elf_symbols::address_of_name(std::string_view name) const
{
    for (const entry& candidate : entries_)
        if (name_of(candidate) == name)
            return link_address(candidate.start);
    return std::nullopt;
}

char elf_symbols::code_kind_at(link_address address, link_address floor) const
{
    const auto next = mapping_symbols_.upper_bound(address.value);
    if (next == mapping_symbols_.begin())
        return 0;
    const auto [start, kind] = *std::prev(next);
    return start >= floor.value ? kind : '\0';
}

} // namespace op
