#pragma once

#include "libpp/commands/opreport_request.h"

/// --browse and --top run in a program of their own, opbrowse, so that opreport loads neither ncurses nor a
/// disassembler.
namespace op {

/// Throws if the flags do not suit the browser, or there is no terminal. Otherwise it sets what the flags
/// imply, and returns the specification.
specification check_browser_request(opreport_request& request);

/// Checks the request, and replaces this program by the opbrowse beside it, with the same arguments.
[[noreturn]] void start_browser(opreport_request request, const char** argv);

} // namespace op
