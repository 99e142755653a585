#include "daemon/interpreter/script_stacks.h"

#include "libutil++/os/process.h"

namespace op {
namespace {

/// Frames and their sample are written microseconds apart, in either order of time, unless the host of a
/// virtual machine takes the CPU in between. Frames that are older have lost their sample.
bool are_of_one_sample(u64 one_time, u64 other_time)
{
    constexpr u64 longest_gap = 20 * millisecond;
    return std::max(one_time, other_time) - std::min(one_time, other_time) < longest_gap;
}

} // namespace

void script_stacks::receive(const sample_record& output, u32 event)
{
    if (is_function_record(output.raw)) {
        if (functions_.add(parse_function_record(output.raw)))
            watcher_.program()->describe_all_again();
        return;
    }
    take_frames_of(output, event); // any that still wait have lost their sample
    auto free = std::ranges::find_if(waiting_, [&](const waiting_frames& entry) {
        return entry.tid == 0 || !are_of_one_sample(entry.time, output.time);
    });
    waiting_frames& entry = free != waiting_.end() ? *free : waiting_.emplace_back();
    parse_stack_record(output.raw, entry);
    entry.tid = output.tid;
    entry.event = event;
    entry.time = output.time;
}

/// The result lasts until the next record.
const sampled_frames* script_stacks::take_frames_of(const sample_record& sample, u32 event)
{
    for (waiting_frames& entry : waiting_) {
        if (entry.tid != sample.tid || entry.event != event)
            continue;
        entry.tid = 0;
        return are_of_one_sample(entry.time, sample.time) ? &entry : nullptr;
    }
    return nullptr;
}

/// Fills `placed_`. False if a function is unknown, or the frames could not all be read.
bool script_stacks::place(const sampled_frames& sampled, const process& owner)
{
    placed_.frames.clear();
    placed_.calls.clear();
    placed_.is_whole = sampled.is_whole;
    bool knows_all = sampled.is_whole || sampled.frames.size() == most_script_frames;
    for (const script_frame& frame : sampled.frames) {
        const bool follows_call = !placed_.calls.empty() && placed_.calls.back().end == placed_.frames.size();
        const std::optional<code_place> place = functions_.place_of(frame, owner);
        if (!place) {
            watcher_.program()->describe_again(frame.function);
            knows_all = false;
        } else if (place->image) {
            placed_.frames.push_back(*place);
        }
        // Native code lies between a suspended frame and its caller, and not between it and its callee.
        if (frame.is_suspended && !frame.is_entry && follows_call)
            placed_.calls.back().end = placed_.frames.size();
        else if (frame.is_entry || &frame == &sampled.frames.back())
            placed_.calls.push_back({placed_.frames.size(), runtime_address(frame.stack_address)});
    }
    placed_.lacks_outer_calls = !sampled.frames.empty() && sampled.frames.back().is_suspended;
    return knows_all && !placed_.frames.empty();
}

u32 script_stacks::add_frames(const sampled_stack& native, counters& trouble)
{
    const sampled_frames* sampled = take_frames_of(native.sample, native.event);
    const running_interpreter* interpreter = watcher_.interpreter_of(native.owner, native.frames);
    if (!interpreter)
        return 0;
    const bool starts_in_interpreter = interpreter->has_frame(native.frames[0]);
    const weave_outcome outcome = sampled && place(*sampled, native.owner)
                                      ? weaver_.weave(*interpreter, placed_, native.frames, native.end)
                                      : weave_outcome::mismatch;
    if (outcome == weave_outcome::mismatch) {
        const auto is_in_loop = [&](const code_place& frame) { return interpreter->is_in_loop(frame); };
        if (std::ranges::any_of(native.frames, is_in_loop))
            ++trouble[native.runs_program ? interpreter->why_no_frames : counter::scripts_at_tracepoints];
    }
    if (outcome != weave_outcome::woven)
        return 0;
    ++trouble[counter::scripts_read];
    const auto innermost = std::ranges::find(native.frames, placed_.frames[0].image, &code_place::image);
    return starts_in_interpreter ? static_cast<u32>(innermost - native.frames.begin()) : 0;
}

} // namespace op
