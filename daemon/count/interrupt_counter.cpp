#include "daemon/count/interrupt_counter.h"

namespace op {

interrupt_counter::interrupt_counter(u32 event, const counting_stages& stages)
    : event_(event), stages_(stages), kernel_cpu_(kernel_architecture(stages.machine)),
      unreported_handler_(unknown_image("(interrupt handler)",
                                        "finding a device's handler needs eBPF, from Linux 4.17 with "
                                        "CONFIG_BPF_EVENTS; --by=thread shows the interrupts' names")),
      unlisted_function_(unknown_image("(interrupt)",
                                       "/proc/kallsyms does not show the kernel's own handlers; "
                                       "--by=thread shows the interrupts' names"))
{
}

std::optional<runtime_address> interrupt_counter::address_of_any(std::string_view functions)
{
    const auto [entry, is_new] = addresses_.try_emplace(functions);
    while (is_new && !entry->second && !functions.empty())
        entry->second = stages_.kernel.address_of(take_word(functions));
    return entry->second;
}

code_place interrupt_counter::place_of(const running_handler& handler)
{
    if (handler.address != 0)
        return stages_.kernel.locate(runtime_address(kernel_cpu_.without_thumb_bit(handler.address)));
    if (handler.kind->runs_as == handler_kind::level::device)
        return {unreported_handler_.get(), {}};
    const std::optional<runtime_address> address = address_of_any(handler.functions);
    return address ? stages_.kernel.locate(*address) : code_place{unlisted_function_.get(), {}};
}

void interrupt_counter::count(i32 cpu, std::span<const running_handler> chain, u64 own_time)
{
    const size_t depth = std::clamp<size_t>(stages_.chosen.callgraph_depth, 1, chain.size());
    frames_.clear();
    while (frames_.size() < depth)
        frames_.push_back(place_of(chain[chain.size() - 1 - frames_.size()]));
    if (!stages_.filter.admits(*frames_[0].image, nullptr))
        return;

    const running_handler& handler = chain.back();
    const sample_record origin{.cpu = cpu, .time = handler.start};
    const u32 context = stages_.contexts.number_of(
        {.sample = origin, .event = event_, .interrupt = handler.name}, stages_.builder.samples().contexts);
    const bool is_cut_short = stages_.chosen.callgraph_depth != 0 && depth < chain.size();
    stages_.builder.count({.context = context,
                           .amount = {1, own_time},
                           .stack = frames_,
                           .end = is_cut_short ? stack_end::too_deep : stack_end::whole},
                          nullptr);
}

} // namespace op
