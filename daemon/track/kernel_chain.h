#pragma once

#include "daemon/track/kernel_space.h"
#include "libutil++/arch/table.h"

/// The corrections of the kernel's call chains. An architecture that needs one has a file
/// kernel_chain_NAME.cpp, and a row in the table below.
namespace op {

/// These have the contract of correct_kernel_chain().
bool correct_arm_chain(u64 link, kernel_space& kernel, std::vector<u64>& chain);
bool correct_arm64_chain(u64 link, kernel_space& kernel, std::vector<u64>& chain);

struct kernel_chain_correction {
    const architecture* cpu;
    bool (*correct)(u64 link, kernel_space& kernel, std::vector<u64>& chain);
};

inline constexpr kernel_chain_correction kernel_chain_corrections[] = {
    {&arm_architecture, correct_arm_chain},
    {&arm64_architecture, correct_arm64_chain},
};

/// The function in which the link register points, if its value can be a return address.
std::optional<symbol> function_returned_to(u64 link, kernel_space& kernel);

/// Whether the kernel's walk gave this as the sampled function's caller.
inline bool is_first_caller(u64 address, const std::vector<u64>& chain)
{
    return chain.size() > 1 && chain[1] == address;
}

} // namespace op
