#pragma once

#include "libutil++/bfd/mangling.h"

#include <optional>
#include <string>

/// The demanglers of single languages. Each gives nothing for a name that is not in its scheme.
namespace op {

/// Removes the prefix, if the text has it.
inline bool skip_prefix(std::string_view& text, std::string_view prefix)
{
    const bool has_prefix = text.starts_with(prefix);
    if (has_prefix)
        text.remove_prefix(prefix.size());
    return has_prefix;
}

/// Chooses among all of them. The name has no symbol version.
std::optional<std::string> demangle_in_scheme(const std::string& name, mangling scheme, bool with_parameters);

/// "Ljava/lang/String;charAt(I)C", as JVMTI agents write it, is "java.lang.String.charAt(int)".
std::optional<std::string> demangle_jvm_method(std::string_view name, bool with_parameters);

} // namespace op
