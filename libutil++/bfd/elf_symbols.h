#pragma once

#include "libutil++/bfd/folding.h"
#include "libutil++/symbols/symbol.h"

#include <deque>
#include <map>
#include <span>

namespace op {

struct code_symbol;

/// The functions of an ELF image, from .symtab and .dynsym of one or more files. An image may have a million
/// symbols, of which a report wants few. So each is kept as a small entry, and the entries at an address
/// become one `symbol` only when it is asked for. Not thread-safe.
class elf_symbols {
public:
    struct match {
        const symbol* function = nullptr; ///< null if there is none; lives as long as the table
        bool has_size = false;            ///< whether the symbol table gave its size, or we guessed it
    };

    /// Unless `section` is empty, only its symbols are taken: in a module, every section starts at address 0.
    /// Throws if the file is unreadable.
    void add_file(int fd, const elf_file& elf, const std::string& section);
    /// Call once, after the last add_file().
    void finish();
    /// For a cache, right after finish(). load() takes the place of all of that, for the same files.
    std::string save() const;
    void load(std::string_view saved, std::span<const elf_file> files);

    /// The innermost function at the address. A symbol without a size reaches to the next symbol, or to the
    /// end of its section.
    match find(link_address address);
    /// The function symbols that have exactly its start and size.
    std::vector<bound_name> names_of(const symbol& function) const;
    /// Every function, for a search by name.
    std::vector<const symbol*> all();
    /// Of the function or label with this name.
    std::optional<link_address> address_of_name(std::string_view name) const;
    /// 'a', 't', 'x' or 'd', by the last ARM mapping symbol in [floor, address]; 0 if there is none.
    char code_kind_at(link_address address, link_address floor) const;
    /// The name that callers use for the IFUNC with this resolver; empty if there is none.
    std::string name_of_ifunc(link_address resolver) const;

private:
    /// The fields are those of code_symbol.
    struct entry {
        u64 start;
        u64 size;
        u64 section_end;
        u32 name_offset; ///< in `mapped_names_` or `copied_names_`
        bool is_local : 1;
        bool is_weak : 1;
        bool is_ifunc : 1;
        bool is_thumb : 1;
        bool has_type : 1;
        bool has_mapped_name : 1 = false;
        /// A cache: 1 more than its index in `functions_`, or 0 until that is made.
        mutable u32 function_number : 26 = 0;

        u64 end() const { return start + size; }
    };

    void find_highest_ends();
    void add_symbol(const code_symbol& found, bool is_in_mapped_table);
    std::string_view name_of(const entry& symbol_entry) const;
    std::span<const entry> entries_at(u64 start) const;
    const symbol& function_of(const entry& symbol_entry, u64 size);

    // In elf_symbol_names.cpp.
    bool has_version_elsewhere(const entry& symbol_entry) const;
    symbol merge_entries(std::span<const entry> at_one_address, u64 size) const;

    std::vector<entry> entries_;    ///< by start, then by size
    std::vector<u64> highest_ends_; ///< for each entry, the highest end of it and all before it
    std::string copied_names_;      ///< each ends in a NUL, and includes its version
    /// The string table of one .dynsym. It can take megabytes, so it stays in the mapped file.
    std::string_view mapped_names_;
    std::optional<elf_file> mapped_names_owner_;
    size_t files_ = 0;                                        ///< how many have been added
    size_t mapped_names_file_ = 0, mapped_names_section_ = 0; ///< their numbers; the latter is 0 without any
    /// Where the versions of each versioned name start, by the name without its version.
    std::multimap<std::string, u64, std::less<>> version_starts_;
    std::map<u64, char> mapping_symbols_;
    std::deque<symbol> functions_;
};

} // namespace op
