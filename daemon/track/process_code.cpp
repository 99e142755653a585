#include "daemon/track/process_code.h"

#include "daemon/unwind/unwind_table.h"

namespace op {
namespace {

const unwind_rule rule_of_unknown_code;

} // namespace

/// user_space::locate(), with a short cut for the usual frame, which lies in a file that is open.
inline code_place user_space::process_code::locate(runtime_address address)
{
    const auto* range = process_.code.find(address);
    const live_image* image = range ? range->value.image.get() : nullptr;
    if (image && image->file && !image->file->awaits_opening())
        return {image, file_offset(address.value - range->value.bias)};
    return space_.locate(process_, address);
}

/// The address of a caller is taken to lie in a call, but none leads to a signal's return code, or to the
/// code below a fiber.
inline void user_space::process_code::move_to_return_address(const unwind_rule& rule)
{
    if ((rule.signal_frame || rule.follows_no_call) && !last_.interrupted)
        frames_.back().where = last_.offset + 1;
}

const unwind_rule* user_space::process_code::enter(const visit& frame)
{
    code_place place = locate(frame.address);
    place.stack_pointer = frame.stack_pointer;
    if (!place.image)
        return nullptr;
    last_.table = space_.table_of(place);
    if (!last_.table)
        return enter_without_table(frame, place);

    last_.offset = place.where.as_offset();
    last_.interrupted = frame.interrupted;
    if (frame.must_follow_call) {
        const return_site site = last_.table->site_after(last_.offset, overloaded_);
        if (site == return_site::not_ready) // the frame is only a guess, so the stack ends without it
            return overloaded_ ? &withheld_rule : &not_ready_rule;
        if (site != return_site::after_call)
            return nullptr;
    }
    const unwind_rule* rule = &last_.table->find(last_.offset, frame.interrupted, overloaded_);
    if (frame.must_be_outermost && rule->what != unwind_rule::kind::outermost)
        return nullptr;
    frames_.push_back(place);
    move_to_return_address(*rule);
    last_.is_read_from_code = rule->from_code;

    // A JIT compiler's built-in code lies in its executable, keeps frame pointers, and has no tables.
    const bool is_jit_builtin = rule->what == unwind_rule::kind::unknown && process_.jit;
    return is_jit_builtin ? &frame_pointer_rule(cpu_) : rule;
}

const unwind_rule& user_space::process_code::rule_in_jit_code(const visit& frame)
{
    const jit_visit in_jit{frame.address.value, frame.interrupted, time_, overloaded_, cpu_,
                           process_.live_task()};
    const unwind_rule& rule = process_.jit->names.rule_at(in_jit);
    if (!rule.by_frame_pointer)
        return rule;
    const unwind_rule* objection =
        process_.jit->jvm.objection_to_fp(process_, in_jit, space_.system_, space_.images_);
    return objection ? *objection : rule;
}

const unwind_rule* user_space::process_code::enter_without_table(const visit& frame, const code_place& place)
{
    static const unwind_rule vector_page_helper = entry_rule(vector_page_architecture());
    if (frame.must_be_outermost)
        return nullptr;
    frames_.push_back(place);
    if (place.image->file && place.image->file->may_open_later())
        return &not_ready_rule;
    const image_kind kind = place.image->described.kind;
    if (kind == image_kind::anonymous)
        return &rule_in_jit_code(frame);
    return kind == image_kind::vectors && frame.interrupted ? &vector_page_helper : &rule_of_unknown_code;
}

std::optional<u64> user_space::process_code::distance_to_fp()
{
    return last_.table ? last_.table->distance_to_fp(last_.offset) : std::nullopt;
}

void user_space::process_code::keep_frames(size_t count)
{
    frames_.resize(std::min(frames_.size(), frames_before_ + count));
}

return_site user_space::process_code::site_after(runtime_address call_end)
{
    const code_place place = locate(call_end);
    if (!place.image)
        return return_site::implausible;
    unwind_table* table = space_.table_of(place);
    return table ? table->site_after(place.where.as_offset(), overloaded_) : return_site::unchecked;
}

const unwind_rule& user_space::process_code::second_opinion()
{
    if (!last_.table)
        return rule_of_unknown_code;
    const unwind_rule& rule = last_.table->second_opinion(last_.offset, last_.interrupted, overloaded_);
    move_to_return_address(rule);
    // A JIT compiler's built-in code has calling conventions of its own, so reading it may well fail.
    const bool is_ordinary = rule.what == unwind_rule::kind::step || rule.what == unwind_rule::kind::unknown;
    const bool may_be_jit_builtin =
        process_.jit && last_.is_read_from_code && is_ordinary && !rule.may_be_outermost;
    return may_be_jit_builtin && !last_.interrupted ? frame_pointer_rule(cpu_) : rule;
}

void user_space::process_code::add_gap()
{
    frames_.push_back({space_.skipped_.get(), {}});
}

} // namespace op
