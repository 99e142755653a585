#include "libutil++/debug/dwarf_entries.h"

#include "libutil++/base/bytes.h"

namespace op {
namespace {

/// The DIE's abstract origin if that lies in a DWARF 5 supplementary file, and otherwise the DIE itself.
/// libdw 0.188 would look such a reference (DW_FORM_ref_sup4) up in the main file. `origin` is storage for
/// the result, which is null if the reference is damaged.
Dwarf_Die* abstract_origin_in_supplement(Dwarf_Die* die, Dwarf_Die& origin)
{
    Dwarf_Attribute reference;
    if (!dwarf_attr(die, DW_AT_abstract_origin, &reference))
        return die;
    if (reference.form != DW_FORM_ref_sup4)
        return die;
    Dwarf* main_file = dwarf_cu_getdwarf(reference.cu);
    byte_reader offset({reinterpret_cast<const char*>(reference.valp), sizeof(u32)},
                       byte_order_of(main_file));
    return dwarf_offdie(dwarf_getalt(main_file), offset.get<u32>(), &origin);
}

} // namespace

std::endian byte_order_of(Dwarf* dwarf)
{
    const bool is_big = elf_getident(dwarf_getelf(dwarf), nullptr)[EI_DATA] == ELFDATA2MSB;
    return is_big ? std::endian::big : std::endian::little;
}

std::string function_name_of(Dwarf_Die* die)
{
    Dwarf_Die origin;
    die = abstract_origin_in_supplement(die, origin);
    Dwarf_Attribute attribute;
    for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name})
        if (const char* text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute)))
            return text;
    return "(inlined function without a name)";
}

} // namespace op
