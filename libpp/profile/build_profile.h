#pragma once

#include "libpp/profile/profile.h"
#include "libpp/select/specification.h"

namespace op {

/// Selects samples, arranges them in classes and rows, and resolves them as far as the options ask.
profile build_profile(session_contents data, specification spec, const profile_options& options,
                      image_opener& opener);

} // namespace op
