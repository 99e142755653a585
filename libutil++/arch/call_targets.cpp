#include "libutil++/arch/call_targets.h"

#include "libutil++/arch/arm64.h"
#include "libutil++/arch/encoding.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include <elf.h>

namespace op {
namespace {

/// A nearer jump or address may stay within its function.
constexpr i64 distance_to_other_function = 4096;

/// Each of these gives the distance from `position` to the function that the instruction there refers to.
/// x86 code is tried at every byte, since other bytes seldom give a distance that stays in the section.
std::optional<i64> x86_64_reference_at(std::string_view code, size_t position)
{
    constexpr instruction_encoding call{0xff, 0xe8}, jmp{0xff, 0xe9}, lea_by_rip{0xc7fffb, 0x058d48};
    const u32 word = code_word_at(code, position);
    const bool is_lea = lea_by_rip.matches(word);
    if (!is_lea && !call.matches(word) && !jmp.matches(word))
        return std::nullopt;
    const size_t operand = is_lea ? 3 : 1;
    const i64 from_end = static_cast<i32>(code_word_at(code, position + operand));
    const bool leaves_function =
        call.matches(word) ? from_end != 0 : std::abs(from_end) > distance_to_other_function;
    return leaves_function ? std::optional(from_end + static_cast<i64>(operand + sizeof(u32))) : std::nullopt;
}

std::optional<i64> arm64_reference_at(std::string_view code, size_t position)
{
    constexpr instruction_encoding bl{0xfc000000, 0x94000000}, b{0xfc000000, 0x14000000};
    const u32 word = code_word_at(code, position);
    const i64 distance = i64{arm64::instruction_size} * sign_extended(word, 26);
    const bool leaves_function =
        bl.matches(word) || (b.matches(word) && std::abs(distance) > distance_to_other_function);
    return leaves_function ? std::optional(distance) : std::nullopt;
}

} // namespace

std::vector<link_address> find_call_targets(u16 elf_machine, link_address start, std::string_view code)
{
    if (elf_machine != EM_X86_64 && elf_machine != EM_AARCH64)
        return {};
    const auto reference_at = elf_machine == EM_X86_64 ? x86_64_reference_at : arm64_reference_at;
    const size_t alignment = elf_machine == EM_X86_64 ? 1 : arm64::instruction_size;
    std::vector<link_address> targets;
    for (size_t position = 0; position < code.size(); position += alignment) {
        const std::optional<i64> distance = reference_at(code, position);
        const u64 target = position + static_cast<u64>(distance.value_or(0));
        if (distance && target < code.size())
            targets.push_back(start + target);
    }
    std::sort(targets.begin(), targets.end());
    targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
    return targets;
}

} // namespace op
