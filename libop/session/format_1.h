#pragma once

#include "libop/session/records.h"

/// Reads the payloads of format 1, whose fields are known by their order. Nothing writes it any more.
namespace op::format_1 {

/// `payload` is what follows the version.
manifest decode_manifest(std::string_view payload);
segment_header decode_segment_header(std::string_view payload);
interval_record decode_interval(std::string_view payload);
image decode_image(std::string_view payload);
std::vector<saved_symbol> decode_symbols(std::string_view payload);
counts_record decode_counts(std::string_view payload);
counts_record decode_stacks(std::string_view payload);

} // namespace op::format_1
