#pragma once

#include <string_view>

/// The one line of a terminal's stderr that is overwritten in place. Any thread may call these.
namespace op {

void show_status_line(std::string_view text);
/// Clears the line if it is shown, so that other text can be written.
void erase_status_line();

} // namespace op
