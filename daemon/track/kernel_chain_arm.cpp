// The 32-bit ARM kernel unwinds by its .ARM.exidx. It applies the entry for a function's body even in the
// prologue, and so reads a wrong slot. It also stops without a sign: where a function has no entry, and after
// the first value that is not code.
#include "daemon/track/kernel_chain.h"
#include "daemon/track/module_stubs.h"
#include "libutil++/arch/arm.h"

#include <algorithm>

namespace op {
namespace {

bool has_any_name(const std::optional<symbol>& function, const strings& globs)
{
    const auto matches = [&](const std::string& name) { return any_glob_matches(globs, name); };
    return function && (matches(function->name) || std::ranges::any_of(function->aliases, matches));
}

/// A callee may return without restoring the link register, so after a call it may point anywhere. It is
/// certain to be the caller only where the sampled function cannot have made a call yet.
bool arm_link_is_caller(const std::vector<u64>& chain, kernel_space& kernel)
{
    // The kernel's assembly routines that call nothing. Their unwind entries are missing or partial.
    static const strings leaves{
        "memcpy",          "memmove",        "memset",       "__memzero",         "memchr",
        "strchr",          "strrchr",        "copy_page",    "__get_user_*",      "__put_user_*",
        "arm_copy_*_user", "arm_clear_user", "_find_*_bit*", "v*_user_tlb_range", "v7_dma_*_range",
        "__loop_delay",    plt_stubs_name};
    const runtime_address pc(chain[0]);
    const std::optional<symbol> function = kernel.function_at(pc);
    if (!function || kernel.is_entry_code(pc))
        return false;
    const bool has_just_started = pc.value - function->start.value <= arm::word_size;
    if (has_just_started)
        return true;
    const bool walk_found_caller = chain.size() > 1 && kernel.function_at(runtime_address(chain[1]));
    return !walk_found_caller && has_any_name(function, leaves);
}

/// All that the walk found beyond a wrong caller is wrong too.
void replace_callers_by_link(u64 link, kernel_space& kernel, std::vector<u64>& chain)
{
    chain.resize(1);
    if (kernel.is_entry_code(runtime_address(link)) || function_returned_to(link, kernel))
        chain.push_back(link);
}

std::optional<symbol> outermost_function(const std::vector<u64>& chain, kernel_space& kernel)
{
    return kernel.function_at(runtime_address(chain.back() - 1));
}

} // namespace

bool correct_arm_chain(u64 link, kernel_space& kernel, std::vector<u64>& chain)
{
    if (link != 0 && !is_first_caller(link, chain) && arm_link_is_caller(chain, kernel))
        replace_callers_by_link(link, kernel, chain);

    // A whole chain ends in entry code, or where an idle task starts. Without symbols there is no telling.
    if (!kernel.knows_entry_code() || kernel.is_entry_code(runtime_address(chain.back())))
        return true;
    const bool ends_outside_code = chain.size() > 1 && !outermost_function(chain, kernel);
    if (ends_outside_code)
        chain.pop_back();
    static const strings idle_task_roots{"start_kernel", "*rest_init", "secondary_start_kernel"};
    return has_any_name(outermost_function(chain, kernel), idle_task_roots);
}

} // namespace op
