// The look-ups of rule_finder that read a function's code.
#include "daemon/unwind/rule_finder.h"
#include "daemon/unwind/start_code.h"

namespace op {

std::optional<function_extent> rule_finder::function_at(link_address address)
{
    if (layout_->go) {
        const go_table table(*layout_->go, code_.read);
        const std::optional<go_function> function = table.function_before(address);
        // The code up to the next change of the frame's size is all that matters.
        if (const auto row =
                function ? table.row_at(*function, function->frame_sizes, address) : std::nullopt)
            return function_extent{function->start, row->end - function->start};
    }
    std::optional<frame_description> fde = find_in_eh_frame(address);
    if (!fde || !fde->covers(address))
        fde = find_in_debug_frame(address);
    if (!fde || !fde->covers(address))
        return std::nullopt;
    return function_extent{fde->start, fde->size};
}

unwind_rule rule_finder::second_opinion(file_offset offset, bool interrupted)
{
    begin_look_up(true);
    const std::optional<link_address> address = to_link_address(layout_->segments, offset);
    if (!address || !layout_->architecture->dialect)
        return {};
    const unwind_rule rule = second_opinion_from_code(*layout_->architecture, code_, {*address, interrupted},
                                                      function_at(*address));
    const bool has_read_all = !is_over_work_limit();
    work_ += blocks_.memory() - current_.memory_before;
    if (current_.lacks_bytes)
        return not_ready_rule;
    return has_read_all ? rule : unwind_rule();
}

return_site rule_finder::site_at(link_address return_address)
{
    const architecture_rules& rules = *layout_->architecture;
    if (rules.follows_call(return_address, code_.read))
        return return_site::after_call;
    // The other checks may have to load a section.
    if (!rules.dialect || !current_.may_read_file)
        return rules.dialect ? return_site::not_ready : return_site::implausible;
    const std::optional<frame_description> fde = find_in_eh_frame(return_address);
    if (fde && fde->covers(return_address) && fde->signal_frame)
        return return_site::after_call;
    code_text text(rules, code_);
    if (is_planted_return(text, return_address.value))
        return return_site::planted;
    return fde && fde->start == return_address ? return_site::function_start : return_site::implausible;
}

return_site rule_finder::site_after(file_offset offset, bool may_read_file)
{
    begin_look_up(may_read_file);
    const std::optional<link_address> address = to_link_address(layout_->segments, offset);
    const return_site site = address ? site_at(*address + 1) : return_site::implausible;
    const bool has_read_all = !is_over_work_limit();
    work_ += blocks_.memory() - current_.memory_before;
    if (current_.lacks_bytes)
        return return_site::not_ready;
    return has_read_all ? site : return_site::implausible;
}

std::optional<std::optional<u64>> rule_finder::distance_to_fp(file_offset offset)
{
    constexpr u64 longest_function = 128 << 10;
    begin_look_up(true);
    const std::optional<link_address> address = to_link_address(layout_->segments, offset);
    std::optional<u64> distance;
    if (!address || !layout_->architecture->decode_for_frame)
        return std::make_optional(distance);
    const std::optional<function_extent> function = function_at(*address);
    if (function && function->size <= longest_function) {
        const std::string bytes = read_image(function->start, static_cast<size_t>(function->size));
        distance = distance_from_sp_to_fp(bytes, *address - function->start,
                                          layout_->architecture->decode_for_frame);
    }
    if (current_.lacks_bytes || current_.lacks_debug_frame)
        return std::nullopt;
    return std::make_optional(distance);
}

} // namespace op
