#pragma once

#include <string_view>

/// The targets that have a file of their own.
namespace op {

void fuzz_scripts(std::string_view bytes);
void fuzz_unwind(std::string_view bytes);

} // namespace op
