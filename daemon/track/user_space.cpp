#include "daemon/track/user_space.h"

#include "daemon/track/copied_text.h"
#include "daemon/track/process_code.h"
#include "daemon/unwind/expression.h"
#include "daemon/unwind/unwind_table.h"
#include "libutil++/os/process.h"

namespace op {

u8 address_bits_of(const process& owner, u64 sp)
{
    constexpr u64 untagged = (u64{1} << 52) - 1;
    const auto* highest = owner.code.get().last();
    const u64 all_bits = (highest ? highest->end - 1 : 0) | sp;
    return static_cast<u8>(std::bit_width(all_bits & untagged));
}

user_space::user_space(system_view system, image_registry& images, process_table& processes,
                       const vector_page_layout* vector_page, u64 unwind_cache_bytes)
    : system_(std::move(system)), images_(images), processes_(processes), vector_page_(vector_page),
      unwind_budget_(std::make_shared<unwind_budget>(unwind_cache_bytes)),
      unmapped_(unknown_image("(unknown)", "no mapping was known at these addresses: the process is outside "
                                           "this pid namespace, ended at once, or its records were lost")),
      skipped_(unknown_image("(skipped)",
                             "a caller was passed over here: its return address was out of reach, "
                             "and the next frame record belongs to a function further out"))
{
}

void user_space::begin_pass()
{
    unwind_budget_->begin_pass();
    known_calls_.reset();
}

/// The kernel writes no mapping record for that page.
code_place user_space::locate_in_vector_page(runtime_address address)
{
    constexpr u64 vector_page_size = 4096;
    if (!vector_page_ || address - vector_page_->start >= vector_page_size)
        return {};
    if (!vectors_)
        vectors_ = images_.image_for({.name = "[vectors]"}, std::nullopt);
    return {vectors_.get(), file_offset(address - vector_page_->start)};
}

code_place user_space::locate(const process& owner, runtime_address address)
{
    const auto* range = owner.code.find(address);
    if (!range)
        return locate_in_vector_page(address);
    const runtime_address start(range->start), end(range->end);
    if (const live_image* image = range->value.image.get()) {
        if (image->file && image->file->awaits_opening())
            images_.open_through(*image, owner.live_task(), start, end);
        return {image, file_offset(address.value - range->value.bias)};
    }
    if (copied_text* copy = range->value.copy.get()) {
        const code_place original =
            copy->find_original(address, {system_, images_, owner.pid, owner.live_task()});
        if (original.image)
            return original;
    }
    jit_code& jit = processes_.jit_of(owner);
    jit.names.note_sampled_mapping(start, end);
    return {jit.image.get(), jit_address{address}};
}

unwind_table* user_space::table_of(const code_place& place) const
{
    image_file* file = place.image ? place.image->file.get() : nullptr;
    return file ? file->table(place.image->described.name, unwind_budget_) : nullptr;
}

stack_end user_space::unwind_into(const process& owner, const sampled_stack& sample, size_t most_frames,
                                  bool overloaded, std::vector<code_place>& frames)
{
    process_code code(*this, owner, *sample.values.cpu, sample.time, overloaded, frames);
    const stack_end end = unwind_with_fallbacks(sample, code, code, most_frames);
    return overloaded && end == stack_end::table_not_read ? stack_end::overloaded : end;
}

stack_end user_space::end_at(const code_place& place, bool interrupted)
{
    using enum unwind_rule::kind;
    unwind_table* table = table_of(place);
    if (!table)
        return stack_end::bad_frame;
    const file_offset offset = place.where.as_offset();
    if (table->find(offset, interrupted, false).what == outermost)
        return stack_end::whole;
    const unwind_rule& rule = table->second_opinion(offset, interrupted, false);
    if (rule.what == withheld || rule.what == not_ready)
        return end_at_rule_without_step(rule);
    return rule.what == outermost || rule.may_be_outermost ? stack_end::whole : stack_end::bad_frame;
}

process_text user_space::text_of(const process& owner, const architecture& cpu)
{
    const auto read = [this, &owner](link_address at, size_t size) {
        const auto* range = owner.code.find(runtime_address(at.value));
        const bool is_in_image = range && range->value.image;
        const code_place place = is_in_image ? locate(owner, runtime_address(at.value)) : code_place();
        unwind_table* table = table_of(place);
        return table ? table->read_bytes(place.where.as_offset(), size) : std::string();
    };
    const auto read_pointer = [this, &owner, &cpu](u64 address) {
        const std::string bytes = system_.memory(owner.live_task(), runtime_address(address), cpu.word_size);
        return stack_memory{address, bytes, cpu.word_size}.word_at(address);
    };
    return {read, read_pointer};
}

stack_end user_space::unwind_sleeper_into(const process& owner, const architecture& usual_cpu,
                                          const sleeper_copy& copy, size_t most_frames,
                                          std::vector<code_place>& frames)
{
    unwind_table* table = table_of(locate(owner, runtime_address(copy.call.pc)));
    const architecture* image_cpu = table ? table->cpu() : nullptr;
    const architecture& cpu = image_cpu ? *image_cpu : usual_cpu;

    if (!known_calls_ || known_calls_->process_id != owner.id)
        known_calls_ = known_calls{owner.id};
    process_code code(*this, owner, cpu, static_cast<u64>(monotonic_now()), false, frames);
    const process_text text = text_of(owner, cpu);
    return unwind_sleeper({cpu, code, text, known_calls_->found, address_bits_of(owner, copy.call.sp)}, copy,
                          most_frames);
}

} // namespace op
