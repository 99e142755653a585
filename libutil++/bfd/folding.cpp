#include "libutil++/bfd/folding.h"

#include "libutil++/bfd/demangle.h"

#include <set>

namespace op {
namespace {

/// Names that are aliases by convention: weak ones, those of the implementation, and a module's entry points.
bool is_usual_c_alias(const bound_name& one)
{
    return one.weak || one.name.starts_with('_') || one.name == "init_module" || one.name == "cleanup_module";
}

} // namespace

folding_suspects suspect_folding(const std::vector<bound_name>& names)
{
    folding_suspects suspects{.all_local = true};
    std::set<std::string> functions; // the variants of a constructor demangle alike
    size_t mangled = 0;
    for (const bound_name& one : names) {
        const std::string bare = one.name.substr(0, one.name.find('@'));
        const std::string origin(origin_of_part(bare));
        const std::string plain = demangle(origin, demangling::normal);
        const bool is_mangled = plain != origin;
        const bool is_old_version = bare != one.name && one.name.find("@@") == std::string::npos;
        const bool is_thunk = bare.starts_with("_ZT") || bare.starts_with("_ZGT");
        suspects.has_reserved_alias = suspects.has_reserved_alias || (!is_mangled && bare.starts_with('_'));
        if (is_old_version || is_thunk || (!is_mangled && is_usual_c_alias(one)))
            continue;
        if (!functions.insert(plain).second)
            continue;
        suspects.names.push_back(bare);
        suspects.any_local = suspects.any_local || one.local;
        suspects.all_local = suspects.all_local && one.local;
        mangled += is_mangled ? 1 : 0;
    }
    suspects.is_certain = mangled >= 2;
    return suspects.names.size() >= 2 ? suspects : folding_suspects();
}

bool linker_can_fold(const elf_file& elf)
{
    const elf_section* section = elf.section(".comment");
    const std::string_view comment = section ? elf.contents(*section) : "";
    return elf.section(".note.gnu.gold-version") || comment.find("LLD ") != std::string_view::npos ||
           comment.find("mold ") != std::string_view::npos;
}

} // namespace op
