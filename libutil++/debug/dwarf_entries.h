#pragma once

#include "libutil++/base/address.h"

#include <bit>
#include <string>

#include <dwarf.h>
#include <elfutils/libdw.h>

/// Helpers for reading DWARF's debugging information entries (DIEs) through libdw.
namespace op {

/// Code that the linker discarded keeps its DWARF, with its addresses set to 0, or to 1 in .debug_ranges. In
/// a relocatable file nothing has been discarded yet, and sections do start at 0.
inline bool is_discarded_address(u64 address, bool is_relocatable)
{
    return !is_relocatable && address <= 1;
}

/// Calls `visit(start, end)` for each of the DIE's address ranges that the linker kept.
template <typename Visit>
void for_each_live_range(Dwarf_Die* die, bool is_relocatable, Visit visit)
{
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    ptrdiff_t cursor = dwarf_ranges(die, 0, &base, &start, &end);
    while (cursor > 0) {
        if (!is_discarded_address(start, is_relocatable))
            visit(start, end);
        cursor = dwarf_ranges(die, cursor, &base, &start, &end);
    }
}

/// Calls `visit(child)` for each direct child. The pointer is valid only during the call.
template <typename Visit>
void for_each_child(Dwarf_Die* parent, Visit visit)
{
    Dwarf_Die child;
    for (int status = dwarf_child(parent, &child); status == 0; status = dwarf_siblingof(&child, &child))
        visit(&child);
}

/// The same for the functions at a unit's top level that are not mere declarations.
template <typename Visit>
void for_each_defined_function(Dwarf_Die* unit, Visit visit)
{
    for_each_child(unit, [&](Dwarf_Die* child) {
        if (dwarf_tag(child) == DW_TAG_subprogram && !dwarf_hasattr(child, DW_AT_declaration))
            visit(child);
    });
}

/// 0 if the DIE lacks the attribute.
inline u64 number_attribute(Dwarf_Die* die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    const bool is_present = dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0;
    return is_present ? value : 0;
}

/// Empty if the DIE lacks the attribute.
inline std::string_view text_attribute(Dwarf_Die* die, unsigned name)
{
    Dwarf_Attribute attribute;
    const char* text = dwarf_formstring(dwarf_attr(die, name, &attribute));
    return text ? text : "";
}

std::endian byte_order_of(Dwarf* dwarf);

/// The linkage name, not demangled, or else the plain name, of a function or of an inlined call's callee.
std::string function_name_of(Dwarf_Die* die);

} // namespace op
