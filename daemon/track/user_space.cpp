#include "daemon/track/user_space.h"

#include "daemon/track/copied_text.h"
#include "daemon/unwind/expression.h"
#include "daemon/unwind/unwind_table.h"

namespace op {

user_space::user_space(system_view system, image_registry& images, process_table& processes,
                       const vector_page_layout* vector_page, u64 unwind_cache_bytes)
    : system_(std::move(system)), images_(images), processes_(processes), vector_page_(vector_page),
      unwind_budget_(std::make_shared<unwind_budget>(unwind_cache_bytes)),
      unmapped_(unknown_image("(unknown)", "no mapping was known at these addresses: the process is outside "
                                           "this pid namespace, ended at once, or its records were lost"))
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

inline unwind_table* user_space::table_of(const code_place& place) const
{
    image_file* file = place.image ? place.image->file.get() : nullptr;
    return file ? file->table(place.image->described.name, unwind_budget_) : nullptr;
}

/// Gives the unwinder the rules for one sample's frames, and collects their places.
class user_space::process_code final : public sleeper_code_map {
public:
    process_code(user_space& space, const process& owner, const architecture& cpu, bool overloaded,
                 std::vector<code_place>& frames)
        : space_(space), process_(owner), cpu_(cpu), overloaded_(overloaded), frames_(frames),
          frames_before_(frames.size())
    {
    }

    const unwind_rule* enter(const visit& frame) override
    {
        code_place place = locate(frame.address);
        place.stack_pointer = frame.stack_pointer;
        if (!place.image)
            return nullptr;
        unwind_table* table = space_.table_of(place);
        if (!table)
            return enter_without_table(frame, place);

        const file_offset offset = place.where.as_offset();
        if (frame.must_follow_call) {
            const std::optional<bool> follows_call = table->is_call_site(offset, overloaded_);
            if (!follows_call.has_value()) // the frame is only a guess, so the stack ends without it
                return overloaded_ ? &withheld_rule : &not_ready_rule;
            if (!*follows_call)
                return nullptr;
        }
        const unwind_rule* rule = &table->find(offset, frame.interrupted, overloaded_);
        if (frame.must_be_outermost && rule->what != unwind_rule::kind::outermost)
            return nullptr;
        frames_.push_back(place);

        // The address of a caller is taken to lie in a call, but none leads to a signal's return code.
        if (rule->signal_frame && !frame.interrupted)
            frames_.back().where = offset + 1;
        // A JIT compiler's built-in code lies in its executable, keeps frame pointers, and has no tables.
        const bool is_jit_builtin = rule->what == unwind_rule::kind::unknown && process_.jit;
        return is_jit_builtin ? &frame_pointer_rule(cpu_) : rule;
    }

    std::optional<u64> distance_to_fp() override
    {
        unwind_table* table = space_.table_of(frames_.back());
        return table ? table->distance_to_fp(frames_.back().where.as_offset()) : std::nullopt;
    }

    void keep_frames(size_t count) override
    {
        frames_.resize(std::min(frames_.size(), frames_before_ + count));
    }

private:
    /// user_space::locate(), with a short cut for the usual frame, which lies in a file that is open.
    code_place locate(runtime_address address)
    {
        const auto* range = process_.code.find(address);
        const live_image* image = range ? range->value.image.get() : nullptr;
        if (image && image->file && !image->file->awaits_opening())
            return {image, file_offset(address.value - range->value.bias)};
        return space_.locate(process_, address);
    }

    const unwind_rule* enter_without_table(const visit& frame, const code_place& place)
    {
        static const unwind_rule unknown, vector_page_helper = entry_rule(vector_page_architecture());
        if (frame.must_be_outermost)
            return nullptr;
        frames_.push_back(place);
        if (place.image->file && place.image->file->may_open_later())
            return &not_ready_rule;
        const image_kind kind = place.image->described.kind;
        if (kind == image_kind::anonymous)
            return &frame_pointer_rule(cpu_);
        return kind == image_kind::vectors && frame.interrupted ? &vector_page_helper : &unknown;
    }

    user_space& space_;
    const process& process_;
    const architecture& cpu_;
    const bool overloaded_;
    std::vector<code_place>& frames_;
    const size_t frames_before_;
};

stack_end user_space::unwind_into(const process& owner, const registers& state, const sample_record& sample,
                                  size_t most_frames, bool overloaded, std::vector<code_place>& frames)
{
    process_code code(*this, owner, *state.cpu, overloaded, frames);
    return unwind(state, sample.stack, sample.stack_is_full, code, most_frames);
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
    process_code code(*this, owner, cpu, false, frames);
    const process_text text = text_of(owner, cpu);
    return unwind_sleeper({cpu, code, text, known_calls_->found}, copy, most_frames);
}

} // namespace op
