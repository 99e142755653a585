#include "libutil++/debug/dwarf_entries.h"

#include "libutil++/base/bytes.h"

namespace op {
namespace {

/// libdw 0.188 follows DWARF 5's references to a supplementary file within the main one.
Dwarf_Die* abstract_origin_in_supplement(Dwarf_Die* die, Dwarf_Die& origin)
{
    Dwarf_Attribute link;
    if (!dwarf_attr(die, DW_AT_abstract_origin, &link) || link.form != DW_FORM_ref_sup4)
        return die;
    Dwarf* holder = dwarf_cu_getdwarf(link.cu);
    byte_reader offset({reinterpret_cast<const char*>(link.valp), sizeof(u32)}, byte_order_of(holder));
    return dwarf_offdie(dwarf_getalt(holder), offset.get<u32>(), &origin);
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
