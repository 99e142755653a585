#include "daemon/interpreter/weave.h"

namespace op {
namespace {

bool has_stack_pointer(const code_place& frame)
{
    return frame.stack_pointer.value != 0;
}

/// Whether a call has its address on the stack in this frame. Where the addresses do not tell, it is taken to
/// be the next frame that is in the interpreter's loop. That test alone would miss the loop's cold part,
/// which a compiler moves out of its symbol, and would take a loop that has not yet linked its first frame.
bool runs_script_call(const running_interpreter& interpreter, std::span<const code_place> frames,
                      size_t depth, runtime_address address)
{
    const code_place& frame = frames[depth];
    if (!interpreter.has_frame(frame))
        return false;
    if (address.value == 0)
        return interpreter.is_in_loop(frame);
    if (address < frame.stack_pointer)
        return false;
    const bool has_lower_bound =
        has_stack_pointer(frame) || depth == 0; // nothing lies below the sampled frame
    const bool has_upper_bound = depth + 1 < frames.size() && has_stack_pointer(frames[depth + 1]);
    if (has_upper_bound && address >= frames[depth + 1].stack_pointer)
        return false;
    return (has_lower_bound && has_upper_bound) || interpreter.is_in_loop(frame);
}

} // namespace

void stack_weaver::find_loops(const running_interpreter& interpreter, const placed_script& script,
                              std::span<const code_place> frames, bool is_whole)
{
    const auto is_in_loop = [&](const code_place& frame) { return interpreter.is_in_loop(frame); };
    size_t depth = 0;
    // A loop that is just starting or ending runs no frame. Without addresses, only the count shows that.
    const bool is_paired_by_count =
        is_whole && script.is_whole && !script.lacks_outer_calls && script.calls[0].stack_address.value == 0;
    if (is_paired_by_count &&
        static_cast<size_t>(std::ranges::count_if(frames, is_in_loop)) == script.calls.size() + 1)
        depth = static_cast<size_t>(std::ranges::find_if(frames, is_in_loop) - frames.begin()) + 1;

    loops_.clear();
    for (; depth < frames.size() && loops_.size() < script.calls.size(); ++depth)
        if (runs_script_call(interpreter, frames, depth, script.calls[loops_.size()].stack_address))
            loops_.push_back(depth);
}

weave_outcome stack_weaver::weave(const running_interpreter& interpreter, const placed_script& script,
                                  std::vector<code_place>& frames, stack_end& end)
{
    find_loops(interpreter, script, frames, end == stack_end::whole);
    const size_t first_caller = loops_.empty() ? frames.size() : loops_[0] + 1;
    if (first_caller < frames.size() && frames[first_caller].image->described.kind == image_kind::anonymous)
        return weave_outcome::has_trampolines;
    const bool has_all_calls = loops_.size() == script.calls.size();
    // The kernel's walk by frame pointers does not tell when it has lost its way.
    const bool is_known_whole = end == stack_end::whole && std::ranges::any_of(frames, has_stack_pointer);
    if (!has_all_calls && (is_known_whole || frames.back().image->described.is_kernel_code()))
        return weave_outcome::mismatch;

    woven_.clear();
    size_t calls_done = 0, script_frames_done = 0;
    const auto add_script_frames_up_to = [&](size_t script_end) {
        for (; script_frames_done < script_end; ++script_frames_done)
            woven_.push_back(script.frames[script_frames_done]);
    };
    for (size_t depth = 0; depth < frames.size(); ++depth) {
        const bool is_past_script = calls_done == script.calls.size();
        if (is_past_script && !script.is_whole)
            break; // the native frames beyond would hide that the script's are missing
        if (calls_done < loops_.size() && depth == loops_[calls_done])
            add_script_frames_up_to(script.calls[calls_done++].end);
        else if (calls_done == 0 || is_past_script || !interpreter.has_frame(frames[depth]))
            woven_.push_back(frames[depth]);
    }
    add_script_frames_up_to(script.frames.size());
    frames.swap(woven_);
    if (!script.is_whole)
        end = stack_end::script_too_deep;
    else if (!has_all_calls && end == stack_end::whole)
        end = stack_end::no_unwind_data;
    return weave_outcome::woven;
}

} // namespace op
