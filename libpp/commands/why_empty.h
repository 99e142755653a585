#pragma once

#include "libpp/profile/profile.h"
#include "libpp/select/specification.h"

namespace op {

/// The cause and the cure for a profile without samples. `sessions` are the folders that it was read from.
std::string why_empty(const profile& sampled, const specification& spec, const time_range& range,
                      const strings& sessions);

} // namespace op
