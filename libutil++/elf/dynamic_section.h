#pragma once

#include "libutil++/elf/elf_file.h"

#include <functional>

namespace op {

/// Up to `size` of the bytes that are loaded at an address; fewer where their segment ends.
std::string loaded_bytes(const elf_file& elf, const load_segments& segments, link_address address, u64 size);

/// An entry of a table of dynamic relocations.
struct dynamic_relocation {
    link_address place;
    u64 symbol_index;
    u64 addend; ///< 0 in a table without addends
};

/// What PT_DYNAMIC tells the loader. It needs no section headers, and its work and memory are bounded.
class dynamic_section {
public:
    /// Where a table of relocations lies.
    struct relocation_table {
        link_address start;
        u64 size = 0;
        bool has_addends = false;
    };

    /// `elf` must outlive this object. A static program has no entries.
    explicit dynamic_section(const elf_file& elf);

    /// Of the first entry with this DT_ tag.
    std::optional<u64> value(i64 tag) const;
    /// The number of entries in the symbol table, which only its hash table gives. 0 if there is none.
    u64 symbol_count() const;

    /// Those of the GOT slots that PLT stubs jump through.
    relocation_table plt_relocations() const;
    /// The others, if they have addends.
    relocation_table relocations_with_addends() const;
    size_t entry_size(const relocation_table& table) const;
    void for_each(const relocation_table& table,
                  const std::function<void(const dynamic_relocation&)>& visit) const;

private:
    size_t word_size() const { return elf_.is_64_bit() ? sizeof(u64) : sizeof(u32); }
    /// Empty unless all of them are loaded.
    std::vector<u32> hash_words(link_address start, u64 count) const;
    u64 symbol_count_by_gnu_hash(link_address table) const;

    const elf_file& elf_;
    load_segments segments_;
    std::map<i64, u64> values_;
};

} // namespace op
