#include "libutil++/bfd/near_names.h"

#include "libutil++/base/name_suggester.h"
#include "libutil++/bfd/demangle.h"
#include "libutil++/bfd/symbol_version.h"

namespace op {

strings near_names(const std::vector<const symbol*>& functions, std::string_view wanted)
{
    const std::string_view typed = without_symbol_version(wanted);
    name_suggester suggester(typed);
    const auto consider = [&](const std::string& raw_name, bool is_alias) {
        const std::string name = demangle(raw_name, demangling::normal, /*with_parameters=*/false);
        // An alias that only spells out a version helps just where the version is all that was wrong.
        if (is_alias && has_symbol_version(name) && without_symbol_version(name) != typed)
            return;
        suggester.consider(name, without_symbol_version(name));
    };
    for (const symbol* function : functions) {
        consider(function->name, /*is_alias=*/false);
        for (const std::string& alias : function->aliases)
            consider(alias, /*is_alias=*/true);
    }
    return suggester.nearest();
}

} // namespace op
