#include "libutil++/bfd/mangling_evidence.h"

#include "libutil++/debug/libelf_access.h"
#include "libutil++/elf/elf_headers.h"

namespace op {
namespace {

/// GNAT puts this before the name of a subprogram that is a library unit, such as the main one.
constexpr std::string_view ada_subprogram_prefix = "_ada_";
/// The roots of the standard library, many of whose units need no elaboration.
constexpr std::string_view ada_standard_units[] = {"ada", "gnat", "interfaces", "system"};

bool starts_within(std::string_view text, char first, char last)
{
    return !text.empty() && text[0] >= first && text[0] <= last;
}

/// GNAT writes Shop.Cart.Add as shop__cart__add, whose root is "shop".
std::string_view ada_root_of(std::string_view name)
{
    return name.substr(0, name.find("__"));
}

/// Empty if it cannot be the name of an Ada function.
std::string_view ada_unit_of_function(std::string_view name)
{
    if (name.starts_with(ada_subprogram_prefix))
        return ada_root_of(
            name.substr(ada_subprogram_prefix.size(), name.find('.') - ada_subprogram_prefix.size()));
    const bool is_in_unit = starts_within(name, 'a', 'z') && name.find("__") != std::string_view::npos;
    return is_in_unit ? ada_root_of(name) : "";
}

/// "caml", a module's name, and a separator, which depends on the release.
bool looks_like_ocaml(std::string_view name)
{
    constexpr std::string_view prefix = "caml";
    const bool has_module = name.starts_with(prefix) && starts_within(name.substr(prefix.size()), 'A', 'Z');
    return has_module &&
           (name.find("__") != std::string_view::npos || name.find_first_of(".$") != std::string_view::npos);
}

/// gcj marks a method's return type by a J, or else has Java's constructors and types.
bool may_be_from_gcj(std::string_view name)
{
    const auto holds = [&](std::string_view text) { return name.find(text) != std::string_view::npos; };
    return name.starts_with("_ZN") && (holds("EJ") || holds("4java4"));
}

} // namespace

void mangling_evidence::note_symbol(std::string_view name, const GElf_Sym& entry)
{
    if (name.starts_with("__gnat_"))
        uses_gnat_ = true;
    if (name.starts_with("_Jv_") &&
        !name.starts_with("_Jv_RegisterClasses")) // older C programs have that one
        uses_gcj_ = true;
    if (looks_like_ocaml(name) && name.ends_with("frametable")) // each module has one for the collector
        uses_ocaml_ = true;
    if (GELF_ST_TYPE(entry.st_info) != STT_OBJECT || !starts_within(name, 'a', 'z'))
        return;
    // GNAT gives a unit a counter of its elaborations, and its binder a checksum of its body and its spec.
    if (name.ends_with("_E") && entry.st_size == sizeof(u16))
        elaborated_units_.emplace(ada_root_of(name.substr(0, name.size() - 2)));
    if ((name.ends_with('B') || name.ends_with('S')) && entry.st_size == sizeof(u32))
        versioned_units_.emplace(ada_root_of(name.substr(0, name.size() - 1)));
}

void mangling_evidence::read_files()
{
    for (const elf_file& elf : std::exchange(unread_files_, {})) {
        const size_t entry_size = symbol_entry_size(elf.header());
        for (const u32 type : {SHT_SYMTAB, SHT_DYNSYM}) {
            const elf_section* table = elf.section_of_type(type);
            if (!table || table->header.sh_link >= elf.sections().size())
                continue;
            const std::string_view names = elf.contents(elf.sections()[table->header.sh_link]);
            for (byte_reader in(elf.contents(*table)); in.left() >= entry_size;) {
                const GElf_Sym entry = decode_symbol(elf.header(), in.take(entry_size));
                if (entry.st_name < names.size())
                    note_symbol(byte_reader(names.substr(entry.st_name)).c_string(), entry);
            }
        }
    }
}

bool mangling_evidence::is_ada_unit(std::string_view unit) const
{
    const bool is_standard = std::ranges::find(ada_standard_units, unit) != std::end(ada_standard_units);
    return elaborated_units_.contains(unit) ||
           (uses_gnat_ && (is_standard || versioned_units_.contains(unit)));
}

mangling mangling_evidence::mangling_of(std::string_view name)
{
    const std::string_view ada_unit = ada_unit_of_function(name);
    if (ada_unit.empty() && !looks_like_ocaml(name) && !may_be_from_gcj(name))
        return mangling::evident;
    read_files();
    if (uses_ocaml_ && looks_like_ocaml(name))
        return mangling::ocaml;
    if (uses_gcj_ && may_be_from_gcj(name))
        return mangling::gcj;
    return !ada_unit.empty() && is_ada_unit(ada_unit) ? mangling::ada : mangling::evident;
}

} // namespace op
