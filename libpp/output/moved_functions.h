#pragma once

#include "libpp/profile/profile.h"

namespace op {

/// A JavaScript function's name holds its place, as in "JS:parse /srv/v1/app.js:10:3", which changes when the
/// program is edited or lies in another folder. For each name that only the baseline has, this gives the one
/// that only the new profile has and that differs just in that way, if no other name fits either of them.
std::map<std::string, std::string> find_moved_functions(const profile& before, const profile& after);

} // namespace op
