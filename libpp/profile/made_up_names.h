#pragma once

#include "libutil++/base/text.h"

/// The parts of a function's name that a compiler or a linker chose, and that an unrelated edit can change.
namespace op {

/// The symbol of the function that this code belongs to: "work" for "work.isra.0.cold", "work._omp_fn.1",
/// "work@@V2" or "__work_veneer". Neither name is demangled. A dot in Go's names ends a package, so that
/// "main.cold" is a function of its own there.
std::string origin_of_symbol(std::string_view symbol, bool may_be_go);

/// A demangled name, with "*" for what only tells it from its siblings: the number of a lambda or a closure,
/// or the CPU that a routine of the C library is tuned for. ABI tags are left out. Such siblings are distinct
/// functions, but the same name may mean another of them in another build.
std::string family_of(std::string name, bool may_be_go);

} // namespace op
