#pragma once

#include "libop/session/loaded_samples.h"

namespace op {

/// For each image, the number of a recording in which it was sampled, or was a caller.
std::vector<u32> recordings_of_images(const loaded_samples& samples);

} // namespace op
