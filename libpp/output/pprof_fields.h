#pragma once

#include <protozero/types.hpp>

/// The field numbers of pprof's profile.proto, with a namespace for each message. A text is stored as its
/// index in the profile's string table, and ids start at 1.
namespace op::pprof_field {

using number = protozero::pbf_tag_type;

namespace profile {
constexpr number sample_type = 1;
constexpr number sample = 2;
constexpr number mapping = 3;
constexpr number location = 4;
constexpr number function = 5;
constexpr number string_table = 6;
constexpr number time_nanos = 9;
constexpr number duration_nanos = 10;
constexpr number period_type = 11;
constexpr number period = 12;
constexpr number default_sample_type = 14;
} // namespace profile

namespace value_type {
constexpr number type = 1;
constexpr number unit = 2;
} // namespace value_type

namespace sample {
constexpr number location_id = 1;
constexpr number value = 2;
constexpr number label = 3;
} // namespace sample

namespace label {
constexpr number key = 1;
constexpr number str = 2;
} // namespace label

namespace mapping {
constexpr number id = 1;
constexpr number memory_start = 2;
constexpr number memory_limit = 3;
constexpr number file_offset = 4;
constexpr number filename = 5;
constexpr number build_id = 6;
constexpr number has_functions = 7;
constexpr number has_filenames = 8;
constexpr number has_line_numbers = 9;
constexpr number has_inline_frames = 10;
} // namespace mapping

namespace location {
constexpr number id = 1;
constexpr number mapping_id = 2;
constexpr number address = 3;
constexpr number line = 4;
} // namespace location

namespace line {
constexpr number function_id = 1;
constexpr number line = 2;
} // namespace line

namespace function {
constexpr number id = 1;
constexpr number name = 2;
constexpr number system_name = 3;
constexpr number filename = 4;
constexpr number start_line = 5;
} // namespace function

} // namespace op::pprof_field
