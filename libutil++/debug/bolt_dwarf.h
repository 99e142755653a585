#pragma once

#include "libutil++/debug/dwarf_file.h"

#include <set>

/// BOLT rewrites a program's DWARF along with its code. In gcc's DWARF 5, each unit's table of files has the
/// main file twice: as number 0, and under the number that the unit uses. BOLT 16 drops the second entry, or
/// moves it to number 1, but keeps all the numbers in the unit, which then name the wrong files.
namespace op {

/// Leads from the numbers that a unit uses to the entries of its table of files.
struct file_numbering {
    enum class change { none, dropped, moved_to_front, unknown };

    change of_main_file = change::none;
    u64 main_number = 0;

    u64 entry_of(u64 number) const;
};

/// Works out what BOLT has done to the units of one file.
class bolt_dwarf {
public:
    /// Nothing unless BOLT has written the file.
    static std::optional<bolt_dwarf> of(const dwarf_file& file);

    /// `files` are the unit's, as libdw has read them, and `count` is their number.
    file_numbering numbering_of(Dwarf_Die* unit, Dwarf_Files* files, size_t count) const;

private:
    std::optional<u64> number_of_main_file(Dwarf_Die* unit) const;

    std::set<std::string> global_functions_; ///< without the weak ones
};

} // namespace op
