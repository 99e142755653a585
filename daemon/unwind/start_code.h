#pragma once

#include "daemon/unwind/code_text.h"

/// Recognises the code at the outer end of a stack, where no table says that it has no caller.
namespace op {

/// Whether the address lies in the few instructions with which the program starts.
bool is_program_start(code_text& text, u64 address);

/// Whether this is code that no call returns to, but that a fiber's or a goroutine's first function is made
/// to return to. It builds no frame, and goes straight into a call or a jump from which it does not come
/// back.
bool is_planted_return(code_text& text, u64 address);

/// Whether the call that returns here starts a thread or a fiber: it is indirect, and the code after it goes
/// straight into a trap or ends the thread. The caller must make sure that no prologue leads to it.
bool is_trampoline_return(code_text& text, u64 address);

/// Whether a few instructions lead from here to the call of a new thread's function, as they do after the
/// system call in clone().
bool leads_to_thread_function(code_text& text, u64 address);

/// Whether the result of the call that returns here goes straight to a function that does not return, as that
/// of main() does.
bool passes_result_to_exit(code_text& text, u64 address);

bool follows_indirect_call(code_text& text, u64 address);

} // namespace op
