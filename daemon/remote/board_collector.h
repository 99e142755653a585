#pragma once

#include <string>

namespace op {

/// The path of an operf that can run on a board whose `uname -m` is `machine`. Throws if none has been built.
std::string find_collector_for(const std::string& machine);

} // namespace op
