#pragma once

#include "libutil++/base/address.h"

namespace op {

/// What lies at a word that is taken for a return address.
enum class return_site : u8 {
    implausible,    ///< no code, or the middle of a function
    after_call,     ///< or the code that returns from a signal handler
    planted,        ///< the code that a fiber's first function is made to return to
    function_start, ///< that is a function pointer, unless a fiber is made to return there
    unchecked,      ///< code that cannot be read, such as a JIT compiler's
    not_ready,      ///< its file cannot be read now
};

} // namespace op
