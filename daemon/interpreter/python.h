#pragma once

#include "daemon/interpreter/script_runtime.h"

/// The parts of the script_runtime `python`, which is CPython 3.9 to 3.14. A version is the minor number.
namespace op {

std::optional<watched_interpreter> examine_python(const exported_symbols& file);
std::vector<script_line_row> decode_python_lines(u32 version, u32 first_line, std::string_view table,
                                                 bool is_cut);
std::vector<script_definition> find_python_definitions(std::string_view source);

} // namespace op
