#pragma once

#include <string>
#include <string_view>

namespace op {

/// A frame's name, changed just enough that flamegraph.pl, inferno and speedscope read it as one whole name.
/// The format has no escapes. `name` is printable UTF-8.
std::string folded_name(std::string_view name);

} // namespace op
