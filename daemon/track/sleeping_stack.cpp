#include "daemon/track/sleeping_stack.h"

#include "daemon/track/kernel_callers.h"

namespace op {
namespace {

/// Most stacks fit the first. The next is tried when the walk runs off the copy.
constexpr size_t sleeper_copy_sizes[] = {8 << 10, 128 << 10, 1 << 20, 8 << 20};

} // namespace

sleeping_stack_reader::sleeping_stack_reader(system_view system, std::string_view machine,
                                             kernel_space& kernel, user_space& user)
    : copier_(std::move(system)), kernel_cpu_(kernel_architecture(machine)),
      program_cpu_(program_architecture(machine)), kernel_(kernel), user_(user)
{
}

void sleeping_stack_reader::add_kernel_frames(const std::vector<kernel_stack_line>& lines,
                                              std::vector<code_place>& frames)
{
    u64 callee = 0;
    for (const kernel_stack_line& line : lines) {
        const std::optional<runtime_address> start =
            kernel_.address_of(line.function, line.size, line.module);
        if (!start) {
            frames.push_back(kernel_.unplaced());
            callee = 0;
            continue;
        }
        const u64 return_address = start->value + line.offset;
        // A thread that has never run waits at a function's start, to which no call returns.
        const runtime_address place =
            line.offset == 0 ? *start : place_of_kernel_caller(kernel_cpu_, return_address, callee, kernel_);
        frames.push_back(kernel_.locate(place));
        callee = return_address;
    }
}

stack_end sleeping_stack_reader::add_frames(const process& owner, const sleeper_copy& copy,
                                            size_t most_frames, std::vector<code_place>& frames)
{
    std::vector<kernel_stack_line> lines = parse_kernel_stack(copy.kernel_stack);
    const bool is_too_deep = lines.size() > most_frames;
    const bool may_be_cut = lines.size() >= most_kernel_stack_lines;
    lines.resize(std::min(lines.size(), most_frames));
    add_kernel_frames(lines, frames);
    if (is_too_deep)
        return stack_end::too_deep;
    if (may_be_cut)
        return stack_end::unknown_registers;
    const bool has_user_code = copy.call.pc != 0;
    if (!has_user_code)
        return stack_end::whole;
    return user_.unwind_sleeper_into(owner, program_cpu_, copy, most_frames - lines.size(), frames);
}

std::optional<stack_end> sleeping_stack_reader::read(const process& owner, i32 tid, size_t most_frames,
                                                     std::vector<code_place>& frames)
{
    const size_t frames_before = frames.size();
    for (const size_t size : sleeper_copy_sizes) {
        frames.resize(frames_before);
        const std::optional<sleeper_copy> copy = copier_.copy(owner.pid, tid, size);
        if (!copy)
            return std::nullopt;
        const stack_end end = add_frames(owner, *copy, most_frames, frames);
        if (frames.size() == frames_before)
            return std::nullopt;
        if (end != stack_end::copy_too_short)
            return end;
    }
    return stack_end::unknown_registers;
}

} // namespace op
