#pragma once

#include "libutil++/symbols/go_table.h"

namespace op {

/// The magic number, two zeros, the pc quantum and the word size.
constexpr size_t go_signature_size = 8;

/// Whether the bytes start as the header of a Go function table does.
bool starts_like_go_table(std::string_view bytes, std::endian byte_order);

/// Nothing unless a table's header lies at `start`. It does not give `text` and `function_data`.
std::optional<go_layout> read_go_header(const go_table::reader& read, link_address start,
                                        std::endian byte_order);

} // namespace op
