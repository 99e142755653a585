#include "libutil++/debug/bolt_dwarf.h"

#include "libutil++/debug/dwarf_entries.h"
#include "libutil++/debug/libelf_access.h"

namespace op {
namespace {

std::set<std::string> global_functions_of(Elf* elf)
{
    std::set<std::string> names;
    for (Elf_Scn* section = elf_nextscn(elf, nullptr); section; section = elf_nextscn(elf, section)) {
        GElf_Shdr header{};
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        Elf_Data* entries = elf_getdata(section, nullptr);
        GElf_Sym entry{};
        for (int index = 0; gelf_getsym(entries, index, &entry); ++index) {
            const char* name = elf_strptr(elf, header.sh_link, entry.st_name);
            if (name && entry.st_info == GELF_ST_INFO(STB_GLOBAL, STT_FUNC))
                names.emplace(name);
        }
    }
    return names;
}

/// A unit that link-time optimization made has no main file.
bool should_list_main_file_twice(Dwarf_Die* unit)
{
    Dwarf_Half version = 0;
    dwarf_cu_info(unit->cu, &version, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    return version >= 5 && text_attribute(unit, DW_AT_producer).starts_with("GNU ") &&
           text_attribute(unit, DW_AT_name) != "<artificial>";
}

/// 0 if it has none.
size_t second_entry_of_main_file(Dwarf_Files* files, size_t count)
{
    const auto name_of = [&](size_t entry) {
        const char* name = dwarf_filesrc(files, entry, nullptr, nullptr);
        return std::string_view(name ? name : "");
    };
    for (size_t entry = 1; entry < count; ++entry)
        if (name_of(entry) == name_of(0))
            return entry;
    return 0;
}

/// Of those that the DIE and all below it use.
u64 highest_file_number(Dwarf_Die* die, int depth = 0)
{
    constexpr int deepest_scope = 1000; // so that a damaged file cannot overflow the stack
    u64 highest = std::max(number_attribute(die, DW_AT_decl_file), number_attribute(die, DW_AT_call_file));
    if (depth < deepest_scope)
        for_each_child(die, [&](Dwarf_Die* child) {
            highest = std::max(highest, highest_file_number(child, depth + 1));
        });
    return highest;
}

} // namespace

u64 file_numbering::entry_of(u64 number) const
{
    if (of_main_file == change::none)
        return number;
    if (number == main_number || number == 0)
        return 0;
    if (of_main_file == change::dropped)
        return number > main_number ? number - 1 : number;
    return number < main_number ? number + 1 : number;
}

std::optional<bolt_dwarf> bolt_dwarf::of(const dwarf_file& file)
{
    if (!file.get() || file.section("note.bolt_info").empty())
        return std::nullopt;
    bolt_dwarf rewritten;
    rewritten.global_functions_ = global_functions_of(dwarf_getelf(file.get()));
    return rewritten;
}

/// A function that a header defines is static or weak, or else two units could not include it. Nothing unless
/// the unit defines other functions, and all in one file.
std::optional<u64> bolt_dwarf::number_of_main_file(Dwarf_Die* unit) const
{
    std::set<u64> numbers;
    for_each_defined_function(unit, [&](Dwarf_Die* function) {
        const bool has_code = dwarf_hasattr(function, DW_AT_low_pc) || dwarf_hasattr(function, DW_AT_ranges);
        Dwarf_Attribute attribute;
        Dwarf_Word number = 0;
        if (has_code && global_functions_.contains(function_name_of(function)) &&
            dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &number) == 0)
            numbers.insert(number);
    });
    return numbers.size() == 1 ? std::optional(*numbers.begin()) : std::nullopt;
}

file_numbering bolt_dwarf::numbering_of(Dwarf_Die* unit, Dwarf_Files* files, size_t count) const
{
    using enum file_numbering::change;
    const size_t second_entry = second_entry_of_main_file(files, count);
    if (!should_list_main_file_twice(unit) || second_entry > 1)
        return {};
    const file_numbering::change suspected = second_entry == 1 ? moved_to_front : dropped;
    const size_t original_count = suspected == dropped ? count + 1 : count;
    const bool has_only_main_file = original_count == 2;
    if (has_only_main_file)
        return {suspected, 1};

    // A main file that only includes others never had a second entry, and then the count does not fit.
    const bool fits_count = highest_file_number(unit) + 1 == original_count;
    const std::optional<u64> number = fits_count ? number_of_main_file(unit) : std::nullopt;
    return number ? file_numbering{suspected, *number} : file_numbering{unknown};
}

} // namespace op
