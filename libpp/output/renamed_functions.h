#pragma once

#include "libpp/profile/profile.h"

namespace op {

/// For the whole name of a compiled function in either profile, the name that it is paired by, if that is
/// another:
/// - a part, a clone or a stub gets its function's name;
/// - siblings such as lambdas get their family's, if two builds do not have the same ones;
/// - an inlined copy of a static C++ function, for which GCC gives a bare name, gets that function's.
std::map<std::string, std::string> find_renamed_functions(const profile& before, const profile& after);

/// The name of the function that this one is a part or a clone of, or else its own.
std::string origin_name_of(const profile& side, u32 function_number, demangling mode);

} // namespace op
