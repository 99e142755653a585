#pragma once

#include "libop/model/sample_set.h"

namespace op {

inline constexpr const char* rare_image_name = "(rare addresses)";

/// Makes a set's rough_size() at most `most_entries`, if that can be done. The rarest stacks lose their
/// callers, and the rarest addresses become one row, `rare_image_name`. The total of each context stays
/// exact.
void fold_rare_samples(sample_set& samples, size_t most_entries);

} // namespace op
