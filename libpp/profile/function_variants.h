#pragma once

#include "libop/model/image.h"
#include "libpp/profile/profile_options.h"

namespace op {

/// One function of the source may have several symbols, such as those of a JIT's tiers. Which of them get the
/// samples differs from run to run. Symbols for which this gives one name are one function of the profile.
/// Nothing if the symbol is to stay a function of its own.
std::optional<std::string> name_of_variants(const std::string& name, image_kind kind,
                                            const profile_options& options);

/// A JIT's name for a function, without what tells one compilation of it from another.
std::string without_jit_tier(std::string_view name);

} // namespace op
