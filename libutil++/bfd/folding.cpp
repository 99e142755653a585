#include "libutil++/bfd/folding.h"

#include "libutil++/bfd/demangle.h"
#include "libutil++/bfd/symbol_version.h"

#include <set>

namespace op {
namespace {

/// C names that are aliases by convention: weak ones, reserved ones, and a kernel module's entry points.
bool is_usual_c_alias(const bound_name& symbol)
{
    const bool is_module_entry_point = symbol.name == "init_module" || symbol.name == "cleanup_module";
    return symbol.weak || symbol.name.starts_with('_') || is_module_entry_point;
}

/// A C++ thunk or transaction clone, which the compiler made, and which may share its function's address.
bool is_compiler_made_entry(std::string_view name)
{
    return name.starts_with("_ZT") || name.starts_with("_ZGT");
}

} // namespace

folding_suspects suspect_folding(const std::vector<bound_name>& names)
{
    folding_suspects suspects{.all_local = true};
    // Functions are told apart by their demangled names, so that a constructor's variants count as one.
    std::set<std::string> functions;
    size_t mangled_functions = 0;
    for (const bound_name& candidate : names) {
        const std::string_view name = without_symbol_version(candidate.name);
        const std::string origin(origin_of_part(name));
        const std::string demangled = demangle(origin, demangling::normal);
        const bool is_c_name = demangled == origin;
        if (is_c_name && name.starts_with('_'))
            suspects.has_reserved_alias = true;
        if (is_old_symbol_version(candidate.name) || is_compiler_made_entry(name))
            continue;
        if (is_c_name && is_usual_c_alias(candidate))
            continue;
        const bool is_new_function = functions.insert(demangled).second;
        if (!is_new_function)
            continue;

        suspects.names.emplace_back(name);
        if (candidate.local)
            suspects.any_local = true;
        else
            suspects.all_local = false;
        if (!is_c_name)
            ++mangled_functions;
    }
    suspects.is_certain = mangled_functions >= 2;
    return suspects.names.size() >= 2 ? suspects : folding_suspects();
}

bool linker_can_fold(const elf_file& elf)
{
    const elf_section* section = elf.section(".comment");
    const std::string_view comment = section ? elf.contents(*section) : "";
    const bool is_from_gold = elf.section(".note.gnu.gold-version") != nullptr;
    const bool is_from_lld = comment.find("LLD ") != std::string_view::npos;
    const bool is_from_mold = comment.find("mold ") != std::string_view::npos;
    return is_from_gold || is_from_lld || is_from_mold;
}

} // namespace op
