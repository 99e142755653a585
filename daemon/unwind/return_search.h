#pragma once

#include "daemon/unwind/code_text.h"

namespace op {

/// What following a function's code forward has shown.
struct return_finding {
    /// For the place where the search began; nothing if no path led to a return.
    std::optional<unwind_rule> rule;
    /// A path led to the system call that ends a thread.
    bool ends_thread = false;
};

/// Follows the code from `start`, with a model of the stack, until the function returns. That is right at any
/// instruction, prologues and epilogues included. `interrupted` is false if a call returns to `start`.
return_finding search_for_return(code_text& text, u64 start, bool interrupted);

/// Whether the function with this entry was seen to return. One behind a PLT stub was not.
bool is_seen_to_return(code_text& text, u64 entry);

} // namespace op
