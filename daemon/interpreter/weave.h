#pragma once

#include "daemon/interpreter/interpreter_watcher.h"

namespace op {

/// A script's frames, placed in images, innermost first.
struct placed_script {
    /// The frames that one native call of the interpreter's loop runs.
    struct call {
        size_t end = 0; ///< in `frames`; the next call's start there
        /// Within that native frame; 0 if it is not known.
        runtime_address stack_address;
    };
    std::vector<code_place> frames;
    std::vector<call> calls;
    bool is_whole = true;
    bool lacks_outer_calls = false; ///< Python 3.9 does not link a suspended generator to its caller
};

enum class weave_outcome : u8 {
    woven,
    mismatch,       ///< the native stack does not have those calls
    has_trampolines ///< the interpreter has a perf map of its own, so the native stack shows its functions
};

/// Puts a script's frames in the place of the native frames that run them. The interpreter's own frames
/// between two of the script's are left out, since they only make the call. Where the native stack ends
/// early, the script's further frames follow it. `frames` and `end` change only if the outcome is `woven`.
class stack_weaver {
public:
    weave_outcome weave(const running_interpreter& interpreter, const placed_script& script,
                        std::vector<code_place>& frames, stack_end& end);

private:
    void find_loops(const running_interpreter& interpreter, const placed_script& script,
                    std::span<const code_place> frames, bool is_whole);

    std::vector<size_t> loops_; ///< for each of the script's calls, as far as the native stack has them
    std::vector<code_place> woven_;
};

} // namespace op
