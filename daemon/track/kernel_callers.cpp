#include "daemon/track/kernel_callers.h"

#include "daemon/track/module_stubs.h"

namespace op {
namespace {

/// The function in which the address lies, if a call can return there.
std::optional<symbol> function_returned_to(u64 address, kernel_space& kernel)
{
    // Compilers also use the link register for data. Function pointers and the pages that adrp gives are
    // the data that lie in code.
    constexpr u64 page = 4096;
    auto function = kernel.function_at(runtime_address(address));
    if (!function || function->start.value == address || address % page == 0)
        return std::nullopt;
    return function;
}

std::string_view without_cold_suffix(std::string_view name)
{
    return name.substr(0, name.find(".cold"));
}

/// The walk follows frame records, so it skips the caller of a function that has none at the moment. The
/// link register then holds that caller. Otherwise it repeats the record or, once the function has made a
/// call, points into the function itself, since every return goes through it.
void add_arm64_leafs_caller(u64 signed_link, kernel_space& kernel, std::vector<u64>& chain)
{
    constexpr u64 authentication_bits = u64{0xffff} << 48;
    const u64 link = signed_link | authentication_bits;
    const runtime_address pc(chain[0]);
    const bool is_in_chain = chain.size() > 1 && chain[1] == link;
    if (signed_link == 0 || link % 4 != 0 || is_in_chain || kernel.is_entry_code(pc))
        return;
    const auto caller = function_returned_to(link, kernel);
    if (!caller || caller->contains(link_address(pc.value)))
        return;
    const auto leaf = kernel.function_at(pc);
    const bool is_other_part = leaf && leaf->name != caller->name &&
                               without_cold_suffix(leaf->name) == without_cold_suffix(caller->name);
    if (!is_other_part)
        chain.insert(chain.begin() + 1, link);
}

bool has_any_name(const std::optional<symbol>& function, const strings& patterns)
{
    const auto matches = [&](const std::string& name) { return any_glob_matches(patterns, name); };
    return function && (matches(function->name) || std::ranges::any_of(function->aliases, matches));
}

/// On 32-bit ARM a callee may return without restoring the link register, so it may point anywhere after a
/// call. It is the caller only in a function that cannot have made one.
bool arm_link_is_caller(const std::vector<u64>& chain, kernel_space& kernel)
{
    // The kernel's assembly routines that call nothing. Their unwind entries are missing or partial.
    static const strings leaves{
        "memcpy",          "memmove",        "memset",       "__memzero",         "memchr",
        "strchr",          "strrchr",        "copy_page",    "__get_user_*",      "__put_user_*",
        "arm_copy_*_user", "arm_clear_user", "_find_*_bit*", "v*_user_tlb_range", "v7_dma_*_range",
        "__loop_delay",    plt_stubs_name};
    constexpr u64 first_instruction = 4;
    const runtime_address pc(chain[0]);
    const auto function = kernel.function_at(pc);
    if (!function || kernel.is_entry_code(pc))
        return false;
    if (pc.value - function->start.value <= first_instruction)
        return true;
    const bool walk_found_caller = chain.size() > 1 && kernel.function_at(runtime_address(chain[1]));
    return !walk_found_caller && has_any_name(function, leaves);
}

/// The walk applies the unwind entry of a function's body even in its prologue, and so reads a wrong slot.
/// It stops without a sign where there is no entry, and after the first value that is not code.
bool correct_arm_chain(u64 link, kernel_space& kernel, std::vector<u64>& chain)
{
    static const strings idle_roots{"start_kernel", "*rest_init", "secondary_start_kernel"};
    const bool is_in_chain = chain.size() > 1 && chain[1] == link;
    if (link != 0 && !is_in_chain && arm_link_is_caller(chain, kernel)) {
        chain.resize(1);
        if (kernel.is_entry_code(runtime_address(link)) || function_returned_to(link, kernel))
            chain.push_back(link);
    }
    if (!kernel.knows_entry_code() || kernel.is_entry_code(runtime_address(chain.back())))
        return true;
    const auto outermost = [&] { return kernel.function_at(runtime_address(chain.back() - 1)); };
    if (chain.size() > 1 && !outermost())
        chain.pop_back();
    return has_any_name(outermost(), idle_roots);
}

} // namespace

bool correct_kernel_chain(cpu_type cpu, u64 link, kernel_space& kernel, std::vector<u64>& chain)
{
    if (cpu == cpu_type::arm)
        return correct_arm_chain(link, kernel, chain);
    if (cpu == cpu_type::arm64)
        add_arm64_leafs_caller(link, kernel, chain);
    return true;
}

runtime_address place_of_kernel_caller(cpu_type cpu, u64 entry, u64 callee, const kernel_space& kernel)
{
    const runtime_address resume(cpu == cpu_type::arm ? entry & ~u64{1} : entry);
    // What entry code leads to was interrupted, perhaps at its first instruction. And ARM's entry code sets
    // the link register to a label such as ret_fast_syscall, before which there is no call.
    const bool was_interrupted = kernel.is_entry_code(runtime_address(callee));
    const bool is_label = cpu == cpu_type::arm && kernel.is_entry_code(resume);
    return was_interrupted || is_label ? resume : runtime_address(resume.value - 1);
}

} // namespace op
