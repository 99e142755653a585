#pragma once

#include <string>

namespace op {

/// The board's end of operf --host, on standard input and output. Each run gets a folder in `runs_folder`,
/// which stays there if the link drops. Returns the exit status.
int run_board_agent(const std::string& runs_folder);

} // namespace op
