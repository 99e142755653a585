#pragma once

#include "libop/model/sample_set.h"

namespace op {

/// For each image, the number of a recording in which it was sampled, or was a caller.
std::vector<u32> recordings_of_images(const sample_set& samples);

} // namespace op
