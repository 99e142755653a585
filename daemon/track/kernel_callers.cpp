#include "daemon/track/kernel_callers.h"

#include "daemon/track/kernel_chain.h"

namespace op {

std::optional<symbol> function_returned_to(u64 link, kernel_space& kernel)
{
    std::optional<symbol> function = kernel.function_at(runtime_address(link));
    if (!function)
        return std::nullopt;
    // Compilers also keep data in the link register. The data that point into code are function pointers, and
    // the page addresses from which other addresses are computed.
    constexpr u64 smallest_page = 4096;
    const bool looks_like_data = link == function->start.value || link % smallest_page == 0;
    if (looks_like_data)
        return std::nullopt;
    return function;
}

bool correct_kernel_chain(const architecture& cpu, u64 link, kernel_space& kernel, std::vector<u64>& chain)
{
    for (const kernel_chain_correction& correction : kernel_chain_corrections)
        if (correction.cpu == &cpu)
            return correction.correct(link, kernel, chain);
    return true;
}

void drop_false_start_of_chain(const architecture& cpu, std::vector<u64>& chain)
{
    constexpr size_t longest_false_start = 4;
    if (!cpu.registers.has_link_register || chain.empty())
        return;
    const auto limit =
        chain.begin() + static_cast<std::ptrdiff_t>(std::min(chain.size(), longest_false_start + 1));
    const auto real_start = std::find(chain.begin() + 1, limit, chain.front());
    if (real_start != limit)
        chain.erase(chain.begin(), real_start);
    else if (!cpu.kernel_walks_by_frame_records) // it has applied the caller's unwind entry to the callee's
                                                 // frame
        chain.resize(1);
}

runtime_address place_of_kernel_caller(const architecture& cpu, u64 entry, u64 callee,
                                       const kernel_space& kernel)
{
    const runtime_address resume(cpu.without_thumb_bit(entry));
    // The "caller" of entry code was interrupted, perhaps at its first instruction, and made no call.
    const bool was_interrupted = kernel.is_entry_code(runtime_address(callee));
    const bool is_label = cpu.kernel_returns_to_entry_labels && kernel.is_entry_code(resume);
    if (was_interrupted || is_label)
        return resume;
    return runtime_address(resume.value - 1); // the last byte of the call
}

} // namespace op
