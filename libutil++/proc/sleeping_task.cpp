#include "libutil++/proc/sleeping_task.h"

namespace op {
namespace {

/// From "function+0x1d/0x2a0 [module]". Any other text gives a line without a function.
kernel_stack_line parse_kernel_return_address(std::string_view text)
{
    std::string_view place = take_word(text);
    const std::string_view function = take_until(place, '+');
    const std::optional<u64> offset = parse_number(take_until(place, '/'));
    const std::optional<u64> size = parse_number(place);
    if (!offset || !size || *offset > *size)
        return {};
    std::string_view module = take_word(text);
    if (module.starts_with('['))
        module.remove_prefix(1);
    return {function, *offset, *size, take_until(module, ']')};
}

/// Kernels before 5.2 end a stack with an address of all ones.
bool marks_end_of_kernel_stack(std::string_view text)
{
    const u64 address = parse_number(text).value_or(0);
    return address == UINT64_MAX || address == UINT32_MAX;
}

} // namespace

/// The text is "NUMBER ARGUMENT... SP PC". Outside a system call the number is -1, and no arguments follow.
std::optional<task_syscall> parse_task_syscall(std::string_view text)
{
    constexpr size_t argument_count = 6, sp_and_pc = 2;
    take_word(text);
    std::vector<u64> numbers;
    for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
        const std::optional<u64> number = parse_number(word);
        if (!number)
            return std::nullopt;
        numbers.push_back(*number);
    }
    if (numbers.size() != sp_and_pc && numbers.size() != argument_count + sp_and_pc)
        return std::nullopt;
    const auto sp = numbers.end() - sp_and_pc;
    return task_syscall{.arguments = {numbers.begin(), sp}, .sp = *sp, .pc = numbers.back()};
}

std::vector<kernel_stack_line> parse_kernel_stack(std::string_view text)
{
    std::vector<kernel_stack_line> lines;
    while (!text.empty()) {
        std::string_view line = take_line(text);
        take_word(line); // "[<0>]": the address, which is hidden
        line = trim(line);
        if (!line.empty() && !marks_end_of_kernel_stack(line))
            lines.push_back(parse_kernel_return_address(line));
    }
    return lines;
}

} // namespace op
