#pragma once

#include "libutil++/bfd/folding.h"
#include "libutil++/symbols/symbol.h"

#include <deque>
#include <map>
#include <span>

namespace op {

/// The functions of an ELF image, from .symtab and .dynsym of one or more files.
class elf_symbols {
public:
    /// With `section`, only that one's symbols are taken, as is right for a module. Throws if the file is
    /// unreadable.
    void add_file(int fd, const elf_file& elf, const std::string& section);
    /// Call once, after the last add_file().
    void finish();

    /// Sizes are honoured. A symbol without one reaches to the next, or to the end of its section.
    /// `is_sized` tells which it was.
    const symbol* find(link_address address, bool& is_sized);
    /// The function symbols that have exactly its bounds.
    std::vector<bound_name> names_of(const symbol& function) const;
    /// Every function, for a search by name.
    std::vector<const symbol*> all();
    /// Any symbol of this name, function or not.
    std::optional<link_address> address_of_name(std::string_view name) const;
    /// 'a', 't', 'x' or 'd' by the last mapping symbol in [floor, address]; 0 if there is none.
    char code_kind_at(link_address address, link_address floor) const;
    /// The name that callers use for the IFUNC with this resolver; empty if there is none.
    std::string name_of_ifunc(link_address resolver) const;

private:
    struct entry {
        u64 start, size;
        u64 section_end;
        u32 name; ///< its position in `names_` or `lent_names_`
        bool local : 1, weak : 1, indirect : 1, thumb : 1, typed : 1;
        bool is_lent : 1 = false;
        u32 built : 26 = 0; ///< 1 more than its place in `built_`
    };
    std::string_view name_of(const entry& e) const
    {
        return (e.is_lent ? lent_names_.data() : names_.c_str()) + e.name;
    }
    std::span<const entry> entries_at(link_address start) const;
    const symbol& build(size_t index, u64 size);
    bool has_other_version(const entry& e) const;

    std::vector<entry> entries_;
    std::vector<u64> reach_; ///< the highest end among the entries so far
    std::string names_;
    std::optional<elf_file> lender_; ///< keeps `lent_names_` alive
    std::string_view lent_names_;
    std::multimap<std::string, u64, std::less<>> versions_; ///< addresses by bare name
    std::map<u64, char> mapping_symbols_;
    std::deque<symbol> built_;
};

} // namespace op
