#include "daemon/unwind/entry_search.h"

#include <map>

namespace op {
namespace {

/// A prologue pushes only registers.
bool pushes_argument(const code_step& step)
{
    const register_move& first = step.moves().front();
    return first.what == register_move::kind::store && first.reg == register_move::untracked;
}

/// Where functions that build a frame may start, in ascending order.
std::vector<u64> possible_entries(const code_text& text, const std::vector<placed_step>& run)
{
    std::vector<u64> entries;
    const placed_step* before_block = nullptr;
    for (const placed_step& step : run) {
        if (may_precede_function(step)) {
            before_block = &step;
        } else if (before_block && text.grows_stack(step)) {
            if (!pushes_argument(step))
                entries.push_back(before_block->end());
            before_block = nullptr;
        }
    }
    return entries;
}

/// The ABI has sp aligned at each call, and a call that pushes its return address leaves it misaligned. So
/// code that pushes arguments within a function's body does not pass for a prologue.
bool is_sound_at_call(const frame_model& frame, const architecture& cpu)
{
    constexpr i64 alignment_at_calls = 16;
    const std::optional<i64> size = frame.frame_size();
    const i64 pushed_by_call = cpu.registers.has_link_register ? 0 : cpu.word_size;
    const bool is_aligned = size && *size >= 0 && (*size + pushed_by_call) % alignment_at_calls == 0;
    return frame.has_frame_record() || (is_aligned && frame.rule_here());
}

std::optional<frame_model> walk_from_entry(code_text& text, u64 entry, u64 target, bool is_guess)
{
    constexpr size_t most_instructions = 3000;
    constexpr u64 farthest_beyond_target = 8192;
    std::vector<std::pair<u64, frame_model>> waiting{{entry, text.new_model()}};
    std::map<u64, frame_model::value> visited; // sp at each instruction
    while (!waiting.empty()) {
        auto [address, frame] = std::move(waiting.back());
        waiting.pop_back();
        while (address != target && address >= entry && address < target + farthest_beyond_target) {
            const bool is_new =
                visited.size() < most_instructions && visited.emplace(address, frame.sp()).second;
            const std::optional<placed_step> step = is_new ? text.at(address) : std::nullopt;
            if (!step || (!step->falls_through() && step->then != code_step::flow::jump))
                break;
            if (is_guess && step->is_call() && !is_sound_at_call(frame, text.cpu()))
                break;
            frame.apply(*step);
            address = step->then == code_step::flow::jump ? step->target() : step->end();
            if (step->then != code_step::flow::conditional_jump)
                continue;
            const auto seen = visited.find(step->target());
            if (seen == visited.end())
                waiting.emplace_back(step->target(), frame);
            else if (seen->second != frame.sp()) // a loop that probes or fills the stack
                frame.lose(text.cpu().registers.sp);
        }
        if (address == target)
            return std::move(frame);
    }
    return std::nullopt;
}

} // namespace

bool may_precede_function(const code_step& step)
{
    return !step.falls_through() || step.is_call() || step.then == code_step::flow::padding;
}

bool builds_frame_record(code_text& text, u64 entry)
{
    constexpr size_t longest_prologue = 24;
    frame_model frame = text.new_model();
    for (const placed_step& step : text.straight_run(entry, longest_prologue)) {
        frame.apply(step);
        if (frame.has_frame_record())
            return true;
    }
    return false;
}

std::optional<frame_model> frame_since_entry(code_text& text, u64 entry, u64 target)
{
    return walk_from_entry(text, entry, target, false);
}

std::optional<frame_model> frame_since_prologue(code_text& text, u64 target, bool interrupted)
{
    constexpr u64 usual_distance = 256, farthest = 8192;
    constexpr size_t most_tried = 4;
    for (const u64 distance : {usual_distance, farthest}) {
        const std::vector<u64> entries = possible_entries(text, text.run_before(target, distance));
        for (size_t tried = 0; tried < std::min(entries.size(), most_tried); ++tried) {
            std::optional<frame_model> frame =
                walk_from_entry(text, entries[entries.size() - 1 - tried], target, true);
            const bool is_after_epilogue = frame && interrupted && frame->frame_size() == 0;
            if (frame && (is_after_epilogue || is_sound_at_call(*frame, text.cpu())))
                return frame;
        }
    }
    return std::nullopt;
}

} // namespace op
