#pragma once

#include "libutil++/debug/dwarf_unit.h"

namespace op {

/// The source lines and inlined calls of one binary. A compilation unit is read only when an address in it is
/// asked for. Not thread-safe.
class dwarf_lines {
public:
    /// The arguments are those of dwarf_file.
    dwarf_lines(named_file file, const strings& folders, const std::string& module_section);

    const dwarf_file& file() const { return file_; }

    /// Innermost frame first; only that one unless `with_inlines`. `function` is the one at the address, or
    /// null if its bounds are not known. Where the address has no row of that function's own, the result is
    /// the function's first line, and never a line of the function before it.
    std::vector<source_frame> find(link_address address, const symbol* function, bool with_inlines);
    /// Of the function's first instruction that has a line of its own.
    std::optional<source_frame> first_line_of(const symbol& function);

    /// How many of these C functions have a definition in the DWARF; an alias has none. Nothing if the DWARF
    /// for the unit at `address` is missing or incomplete.
    std::optional<size_t> count_defined(const strings& names, link_address address);
    /// Whether all of the DWARF is in this one file: it refers to no dwz file and no split units.
    bool is_self_contained();

    /// The dwz and split DWARF files that the units read so far refer to, but that cannot be used.
    std::vector<missing_debug_file> missing_files();
    /// The binary's .dwo files that have relative names: each name, and the path that the compiler wrote to.
    std::map<std::string, std::string> split_parts();

private:
    u64 dwarf_address(link_address address) const { return address.value + file_.bias(); }
    // These two give null if there is no such unit.
    dwarf_unit* unit_at(link_address address) const;
    dwarf_unit* unit_of(const symbol& function) const;
    std::vector<source_frame> frames_from_row(link_address address, const symbol* function,
                                              bool with_inlines);
    const std::set<std::string>& defined_functions();
    void add_listed_ranges();

    dwarf_file file_;
    std::optional<bolt_dwarf> bolt_;
    std::deque<dwarf_unit> units_;
    range_map<dwarf_unit*> unit_ranges_;
    std::optional<std::set<std::string>> defined_functions_;
};

} // namespace op
