#pragma once

#include "libop/model/sample_set.h"

#include <functional>

/// The payloads that hold counts: sorted and delta-coded.
namespace op {

/// Gives a stored context its number in the set that is being filled; throws if its event is unknown.
using context_numbering = std::function<u32(context)>;

std::string encode_counts(const count_table& counts, const sample_set& owner);
/// Returns the number of samples. Adds nothing if it throws.
u64 decode_counts(std::string_view payload, const context_numbering& number_of, count_table& counts);

/// `file_numbers` gives, for each of the set's images, the number of its file in the segment.
std::string encode_stacks(const sample_set& samples, const std::vector<u32>& file_numbers);
/// `image_of` turns a file's number into an image's number in `samples`.
void decode_stacks(std::string_view payload, const context_numbering& number_of,
                   const std::function<u32(u64)>& image_of, sample_set& samples);

} // namespace op
