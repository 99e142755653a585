#pragma once

#include "libutil++/base/address.h"

#include <bit>
#include <string>

#include <dwarf.h>
#include <elfutils/libdw.h>

/// Readers of single debugging information entries.
namespace op {

/// Code that the linker discarded keeps its DWARF, at address 0 or -1.
template <typename Visit>
void for_each_live_range(Dwarf_Die* die, bool zero_is_real, Visit visit)
{
    Dwarf_Addr base = 0, start = 0, end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start > 1 || zero_is_real)
            visit(start, end);
}

/// The functions at a unit's top level that are not mere declarations.
template <typename Visit>
void for_each_defined_function(Dwarf_Die* unit, Visit visit)
{
    Dwarf_Die die;
    for (int more = dwarf_child(unit, &die); more == 0; more = dwarf_siblingof(&die, &die))
        if (dwarf_tag(&die) == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration))
            visit(&die);
}

/// 0 if there is none.
inline u64 number_attribute(Dwarf_Die* die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

/// Empty if there is none.
inline std::string_view text_attribute(Dwarf_Die* die, unsigned name)
{
    Dwarf_Attribute attribute;
    const char* text = dwarf_formstring(dwarf_attr(die, name, &attribute));
    return text ? text : "";
}

std::endian byte_order_of(Dwarf* dwarf);

/// Not demangled.
std::string function_name_of(Dwarf_Die* die);

} // namespace op
