#pragma once

#include "daemon/unwind/code_text.h"

/// What a function has done since its entry. That tells what following its code forward cannot: the frame of
/// a function that never returns, whether fp points at a frame record, and whether it has switched stacks.
namespace op {

/// The model just before the instruction at `target`, by some path from `entry`. Nothing if none was found.
std::optional<frame_model> frame_since_entry(code_text& text, u64 entry, u64 target);

/// The same where the entry is not known. The nearest place is taken for it that follows the end of other
/// code, builds a frame, and leads to `target`. `interrupted` is false if a call returns to `target`.
std::optional<frame_model> frame_since_prologue(code_text& text, u64 target, bool interrupted);

/// Whether the function's first instructions make fp point at a frame record.
bool builds_frame_record(code_text& text, u64 entry);

/// Whether the instruction may be the last before a function: nothing need follow it.
bool may_precede_function(const code_step& step);

} // namespace op
