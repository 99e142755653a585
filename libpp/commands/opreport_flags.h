#pragma once

#include "libpp/commands/opreport_request.h"

namespace op {

/// Reads opreport's command line. Empty if it asked for --help or --version, which is then answered.
std::optional<opreport_request> parse_opreport_flags(int argc, const char** argv);

} // namespace op
