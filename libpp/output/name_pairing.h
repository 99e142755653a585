#pragma once

#include "libpp/profile/profile.h"

namespace op {

/// Gives the name by which a binary of one profile is paired with its counterpart in the other: its base
/// name, without a library's version or a JIT's pid. Where each profile is of one application, those two are
/// paired whatever they are called.
class name_pairing {
public:
    name_pairing(const profile& before, const profile& after);
    std::string operator()(const std::string& path) const;
    /// For a function's whole name in either profile, the name by which it is paired: the one that it has in
    /// the new profile, without what a compiler or linker made up.
    const std::string& of_function(const std::string& name) const;
    /// That name for each of a profile's functions; empty for code without a name.
    strings of_functions(const profile& side) const;

private:
    std::string old_app_; ///< empty, as is `new_app_`, unless each profile is of one application
    std::string new_app_;
    std::map<std::string, std::string> other_names_; ///< by whole name
};

} // namespace op
