#pragma once

#include "libop/model/sample_set.h"
#include "libop/session/records.h"

#include <functional>

/// Turns count tables and stack trees into the sorted, delta-coded columns of a counts_record, and back.
namespace op {

/// For one of `owner`'s tables. A group's label set has the number of its context.
std::string encode_counts(const count_table& counts, const sample_set& owner,
                          const std::vector<event>& events);
/// `file_numbers` gives, for each of the set's images, the number of its file in the segment.
std::string encode_stacks(const sample_set& samples, const std::vector<u32>& file_numbers,
                          const std::vector<event>& events);

/// What a stored group is to the counts that are being filled.
struct group_context {
    u32 number;
    const event& sampled;
    u32 slice = 0;
};
/// Throws if the group's event is unknown.
using group_resolver = std::function<group_context(const count_group&)>;

/// Returns the number of samples. Adds nothing if it throws.
u64 add_stored_counts(const counts_record& stored, const group_resolver& resolve, count_table& counts);
/// `image_of` turns a file's number into an image's number in `samples`.
void add_stored_stacks(const counts_record& stored, const group_resolver& resolve,
                       const std::function<u32(u64)>& image_of, sample_counts& samples);

} // namespace op
