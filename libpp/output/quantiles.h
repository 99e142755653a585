#pragma once

#include <cstddef>

namespace op {

/// The value that a standard normal variable exceeds with this chance, which must be below one half.
double normal_quantile(double upper_tail);
/// The same for Student's t, with at least one degree of freedom.
double student_quantile(double upper_tail, size_t degrees_of_freedom);

} // namespace op
