#include "daemon/unwind/code_rules.h"

#include "daemon/unwind/entry_search.h"
#include "daemon/unwind/return_search.h"
#include "daemon/unwind/start_code.h"

#include <algorithm>

namespace op {
namespace {

const unwind_rule outermost_code{.what = unwind_rule::kind::outermost};
const unwind_rule planted_code{.what = unwind_rule::kind::outermost, .follows_no_call = true};

/// Whether the address lies in a function that only moves arguments and jumps to a function pointer.
bool is_in_thunk(code_text& text, u64 address)
{
    constexpr size_t longest_thunk = 4;
    constexpr u64 distance_to_get_in_step = 64;
    const auto only_moves_register = [](const placed_step& step) {
        return step.moves().size() == 1 && step.moves()[0].what == register_move::kind::copy &&
               step.moves()[0].offset == 0;
    };
    const std::vector<placed_step> after = text.straight_run(address, longest_thunk);
    if (after.empty() || after.back().then != code_step::flow::indirect_jump ||
        !std::all_of(after.begin(), after.end() - 1, only_moves_register))
        return false;
    const std::vector<placed_step> before = text.run_before(address, distance_to_get_in_step);
    const auto last = std::find_if_not(before.rbegin(), before.rend(), only_moves_register);
    return last != before.rend() && !last->is_call() && may_precede_function(*last);
}

/// The code that is known by its own few instructions, whichever function a table counts it to.
std::optional<unwind_rule> rule_of_special_code(code_text& text, const architecture_rules& rules,
                                                frame_position frame)
{
    if (rules.signal_return_rule)
        if (auto rule = rules.signal_return_rule(frame, text.image().read))
            return rule;
    if (!frame.interrupted && is_planted_return(text, frame.resume_address().value))
        return planted_code;
    if (is_program_start(text, frame.address.value))
        return outermost_code;
    return std::nullopt;
}

/// `ahead` is what the search for a return gave, and `behind` the frame since the function's entry.
std::optional<unwind_rule> rule_from_searches(code_text& text, frame_position frame,
                                              std::optional<unwind_rule> ahead,
                                              const std::optional<frame_model>& behind)
{
    const u64 address = frame.resume_address().value;
    if (!ahead && behind)
        ahead = behind->rule_here();
    const bool has_built_frame = behind && behind->frame_size().value_or(0) > 0;
    if (!frame.interrupted) {
        const bool is_trampoline =
            !ahead && !has_built_frame && !text.is_exhausted() && is_trampoline_return(text, address);
        return is_trampoline ? outermost_code : ahead;
    }
    if (leads_to_thread_function(text, address)) {
        if (!ahead)
            return outermost_code;
        ahead->zero_in_new_thread = text.dialect().result;
    }
    if (!ahead && is_in_thunk(text, address))
        return text.new_model().rule_on_return();
    return ahead;
}

/// Whether an instruction in [start, end) gives sp a new value.
bool may_switch_stacks(code_text& text, u64 start, u64 end)
{
    for (u64 address = start; address < end;) {
        const std::optional<placed_step> step = text.at(address);
        if (!step)
            return false;
        if (text.replaces_sp(*step))
            return true;
        address = step->end();
    }
    return false;
}

/// For a function whose sp no longer follows from that at its entry.
std::optional<unwind_rule> rule_on_other_stack(code_text& text, frame_position frame,
                                               function_extent function, const frame_model& model)
{
    const bool comes_back =
        may_switch_stacks(text, frame.resume_address().value, function.start.value + function.size);
    const bool stays_for_good = !frame.interrupted && !comes_back;
    const u8 fp = text.cpu().registers.fp;
    if (model.has_frame_record())
        return unwind_rule{.what = unwind_rule::kind::switched_stack, .has_frame_record = true};
    if (model.of(fp) == frame_model::original(fp))
        return unwind_rule{.what = unwind_rule::kind::switched_stack, .may_be_outermost = stays_for_good};
    // The ABI has fp cleared at the start of a stack.
    const bool has_cleared_fp = model.of(fp) == frame_model::value{frame_model::value::kind::constant};
    return has_cleared_fp && stays_for_good ? std::optional(outermost_code) : std::nullopt;
}

} // namespace

std::optional<unwind_rule> rule_from_code(const architecture_rules& rules, const image_code& image,
                                          frame_position frame)
{
    code_text text(rules, image);
    const u64 address = frame.resume_address().value;
    if (auto rule = rule_of_special_code(text, rules, frame))
        return rule;
    if (!frame.interrupted && !text.follows_call(address))
        return std::nullopt;
    std::optional<unwind_rule> ahead = search_for_return(text, address, frame.interrupted).rule;
    const std::optional<frame_model> behind =
        ahead ? std::nullopt : frame_since_prologue(text, address, frame.interrupted);
    return rule_from_searches(text, frame, std::move(ahead), behind);
}

unwind_rule second_opinion_from_code(const architecture_rules& rules, const image_code& image,
                                     frame_position frame, std::optional<function_extent> function)
{
    code_text text(rules, image);
    const u64 address = frame.resume_address().value;
    if (auto rule = rule_of_special_code(text, rules, frame))
        return *rule;
    const return_finding ahead = search_for_return(text, address, frame.interrupted);
    std::optional<frame_model> behind =
        function ? frame_since_entry(text, function->start.value, address) : std::nullopt;
    const bool has_lost_sp = function && behind && !behind->frame_size();
    if (has_lost_sp && !ahead.rule)
        if (auto rule = rule_on_other_stack(text, frame, *function, *behind))
            return *rule;
    // A part that the compiler moved away from its function has a table entry of its own, but no prologue.
    const bool has_no_frame_at_call = behind && !frame.interrupted && behind->frame_size().value_or(1) <= 0;
    if (!behind || has_no_frame_at_call)
        behind = frame_since_prologue(text, address, frame.interrupted);

    unwind_rule rule = rule_from_searches(text, frame, ahead.rule, behind).value_or(unwind_rule());
    // The search does not get through a switch, or to the end of a long function.
    rule.has_frame_record =
        behind ? behind->has_frame_record() : function && builds_frame_record(text, function->start.value);
    rule.may_be_outermost = !frame.interrupted && !ahead.rule && follows_indirect_call(text, address) &&
                            (ahead.ends_thread || passes_result_to_exit(text, address));
    return rule;
}

} // namespace op
