#pragma once

#include <perfmon/pfmlib.h>

/// libpfm4 is loaded only when an event needs it. Its tables of every CPU are full of pointers, and
/// relocating them takes more than a megabyte of memory. A static command has it built in.
///
/// OP_PFM(pfm_find_event)(name) calls one of its functions, and throws if the library is not installed.
#ifdef OPSUITE_STATIC
#define OP_PFM(function) function
#else
#define OP_PFM(function) reinterpret_cast<decltype(&(function))>(op::pfm_function(#function))
#endif

namespace op {

void* pfm_function(const char* name);

} // namespace op
