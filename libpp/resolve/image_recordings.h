#pragma once

#include "libop/session/loaded_samples.h"

namespace op {

/// For each image, the number of a recording that it appears in, which tells its machine's architecture and
/// kernel release. One in which the image has samples is preferred to one in which it is only a caller.
std::vector<u32> recordings_of_images(const loaded_samples& samples);

} // namespace op
