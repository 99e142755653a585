// The AArch64 kernel follows frame records. So it skips the caller of a function that has no record at the
// moment: a leaf, or any function in its prologue or epilogue. The link register then holds that caller.
//
// At other times the link register repeats the frame record or, once the function has made a call, points
// into the function itself, since every return goes through that register.
#include "daemon/track/kernel_chain.h"
#include "libutil++/arch/arm64.h"

namespace op {
namespace {

std::string_view without_cold_suffix(std::string_view name)
{
    return name.substr(0, name.find(".cold"));
}

/// Whether the two are a function and the part of it that the compiler moved away, such as f and f.cold.
bool are_parts_of_one_function(const symbol& one, const symbol& other)
{
    return one.name != other.name && without_cold_suffix(one.name) == without_cold_suffix(other.name);
}

bool is_skipped_arm64_caller(u64 link, kernel_space& kernel, const std::vector<u64>& chain)
{
    const runtime_address pc(chain[0]);
    const bool is_aligned = link % arm64::instruction_size == 0;
    if (!is_aligned || is_first_caller(link, chain) || kernel.is_entry_code(pc))
        return false;
    const std::optional<symbol> caller = function_returned_to(link, kernel);
    if (!caller || caller->contains(link_address(pc.value)))
        return false;
    const std::optional<symbol> sampled = kernel.function_at(pc);
    return !sampled || !are_parts_of_one_function(*sampled, *caller);
}

/// The bits above the kernel's address space, which has 39, 42 or 48 bits. They are all 1 in its addresses,
/// and in a larger space its code does not lie at the very top.
u64 bits_of_authentication_code(u64 kernel_pc)
{
    for (const int address_bits : {39, 42})
        if (const u64 above = UINT64_MAX << address_bits; (kernel_pc & above) == above)
            return above;
    return arm64::authentication_bits;
}

} // namespace

bool correct_arm64_chain(u64 link, kernel_space& kernel, std::vector<u64>& chain)
{
    const u64 return_address = link | bits_of_authentication_code(chain[0]);
    if (link != 0 && is_skipped_arm64_caller(return_address, kernel, chain))
        chain.insert(chain.begin() + 1, return_address);
    return true;
}

} // namespace op
