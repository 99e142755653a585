#pragma once

#include "libutil++/bfd/mangling.h"
#include "libutil++/symbols/symbol.h"

namespace op {

enum class demangling { none, normal, smart, short_names };

/// C++, both of Rust's manglings, D and the JVM's methods, or else the given `scheme`. A suffix such as
/// "@plt" or "@@V2" is kept. `smart` also shortens the standard library's types, and `short_names` gives the
/// short_name().
std::string demangle(const std::string& name, demangling mode, bool with_parameters = true,
                     mangling scheme = mangling::evident);

/// The function that the compiler split or cloned this one from: "work" for "work.cold.1" or "work.isra.0".
/// Any other name is its own origin.
std::string_view origin_of_part(std::string_view name);

/// Splits at commas, but not at those within a name's brackets.
strings split_symbol_list(std::string_view text);

/// Whether a user means this function: by any alias, mangled or demangled, with or without parameters, or by
/// a glob. The leading dot of a ppc64 name is optional.
bool names_function(const std::string& pattern, const std::string& name, const strings& aliases,
                    mangling scheme = mangling::evident);

} // namespace op
