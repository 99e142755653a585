#include "daemon/track/user_space.h"

#include "daemon/jit/jit_source.h"
#include "daemon/unwind/unwind_table.h"
#include "libutil++/proc/maps.h"

namespace op {
namespace {

constexpr u64 compared_page = 4096; // divides every page size

} // namespace

user_space::user_space(system_view system, image_registry& images, const process_table& processes)
    : system_(std::move(system)), images_(images), processes_(processes),
      unmapped_(unknown_image("(unknown)", "no mapping was known at these addresses: the process is outside "
                                           "this pid namespace, ended at once, or its records were lost"))
{
}

/// Programs that put their text on huge pages leave the file's other segments mapped beside it.
void user_space::find_candidates(process& p, copied_text& copy, runtime_address address)
{
    const i32 task = p.live_task();
    const std::vector<maps_entry> entries = parse_maps(system_.task_text(task, "maps"));
    const auto after =
        std::partition_point(entries.begin(), entries.end(), [&](auto& e) { return e.start <= address; });
    const auto is_file = [](const maps_entry& e) {
        return e.inode != 0 && !e.name.starts_with("/anon_hugepage");
    };
    const auto consider = [&](const maps_entry& e) {
        const image_pointer image = images_.image_for(
            {p.pid, task, e.start, e.end, e.offset, e.device, e.inode, {}, e.name}, 0, processes_.pass());
        if (image && image->awaits_open)
            images_.open_late(*image, task, e.start, e.end);
        const auto elf = image && image->file ? elf_file::read(image->file.fd->get()) : std::nullopt;
        if (!elf)
            return;
        image->described.segments = elf->segments();
        for (const load_segment& s :
             image->described.segments) // neighbouring segments may share a page of the file
            if (e.offset.value + 16 * compared_page > s.offset.value &&
                e.offset.value < s.offset.value + s.size)
                copy.candidates.push_back({image, e.start.value - (s.address.value + (e.offset - s.offset))});
    };
    if (const auto below = std::find_if(std::reverse_iterator(after), entries.rend(), is_file);
        below != entries.rend())
        consider(*below);
    if (const auto above = std::find_if(after, entries.end(), is_file); above != entries.end())
        consider(*above);
}

code_place user_space::find_original(process& p, copied_text& copy, runtime_address address)
{
    if (!std::exchange(copy.searched, true))
        find_candidates(p, copy, address);
    if (copy.candidates.empty())
        return {};
    const u64 page = address.value / compared_page * compared_page;
    const auto [verdict, fresh] = copy.pages.try_emplace(page);
    for (size_t i = 0; fresh && i < copy.candidates.size(); ++i) {
        const copied_text::candidate& c = copy.candidates[i];
        for (const load_segment& s : c.image->described.segments) {
            const u64 start = s.address.value + c.bias;
            if (!s.executable || address.value - start >= s.size)
                continue;
            const u64 from = std::max(page, start);
            const auto size = static_cast<size_t>(std::min(page + compared_page, start + s.size) - from);
            const std::string running = system_.memory(p.live_task(), runtime_address(from), size);
            if (!c.image->file || c.image->file.is_parked)
                images_.open_late(*c.image, p.live_task(), {}, {});
            if (!running.empty() && c.image->file &&
                running == read_at(c.image->file.fd->get(), s.offset.value + (from - start), size))
                verdict->second = {c.image.get(), s.offset + (page - start)};
        }
    }
    return {verdict->second.image, verdict->second.where.as_offset() + (address.value - page)};
}

code_place user_space::locate(process& p, runtime_address address)
{
    const auto* range = p.code.find(address.value);
    if (!range && vector_page && address - vector_page->start < compared_page) { // it has no mapping record
        vectors_ = vectors_ ? vectors_ : images_.image_for({.name = "[vectors]"}, 0, 0);
        return {vectors_.get(), file_offset(address - vector_page->start)};
    }
    if (!range)
        return {};
    const runtime_address start(range->start), end(range->end);
    if (live_image* image = range->value.image.get()) {
        if (image->awaits_open)
            images_.open_late(*image, p.live_task(), start, end);
        return {image, file_offset(address.value - range->value.bias)};
    }
    if (range->value.copy)
        if (const code_place original = find_original(p, *range->value.copy, address); original.image)
            return original;
    if (!p.jit) // inherited by fork
        p.jit = std::make_shared<jit_source>(system_, p, processes_.monotonic_clock);
    return {&p.jit->image_covering(start, end), jit_address{address}};
}

class user_space::process_code final : public code_map {
public:
    process_code(user_space& space, process& p, const architecture& cpu, bool pressure,
                 std::vector<code_place>& frames)
        : space_(space), process_(p), cpu_(cpu), pressure_(pressure), frames_(frames)
    {
    }

    const unwind_rule* enter(const visit& frame) override
    {
        static const unwind_rule unknown, withheld{unwind_rule::kind::withheld},
            helper = entry_rule(vector_page_architecture());
        // Most callers lie in their callee's image.
        if (!last_ || frame.address.value - last_->start >= last_->end - last_->start)
            last_ = process_.code.find(frame.address.value);
        const code_place place =
            last_ && last_->value.image && !last_->value.image->awaits_open
                ? code_place{last_->value.image.get(), file_offset(frame.address.value - last_->value.bias)}
                : space_.locate(process_, frame.address);
        if (!place.image)
            return nullptr;
        live_image& image = *place.image;
        if (!image.unwind && image.file && !pressure_)
            image.unwind = std::make_shared<unwind_table>(image.file.fd, image.described.name);
        if (frame.must_follow_call && image.file &&
            !(image.unwind && image.unwind->is_call_site(place.where.as_offset())))
            return nullptr;
        if (frame.must_be_outermost && !is_outermost(place))
            return nullptr;
        frames_.push_back(place);
        if (image.described.kind == image_kind::anonymous)
            return &frame_pointer_rule(cpu_);
        if (!image.file)
            return image.described.kind == image_kind::vectors && frame.interrupted ? &helper : &unknown;
        image.unwound_in_pass = space_.processes_.pass();
        const unwind_rule* rule =
            image.unwind ? image.unwind->find(place.where.as_offset(), frame.interrupted, pressure_)
                         : nullptr;
        if (!rule)
            return &withheld;
        if (rule->signal_frame && !frame.interrupted) // no call leads to the code that returns from a signal
            frames_.back().where = place.where.as_offset() + 1;
        // A JIT compiler's built-in code lies in its executable, keeps frame pointers, and has no tables.
        return rule->what == unwind_rule::kind::unknown && process_.jit ? &frame_pointer_rule(cpu_) : rule;
    }

private:
    bool is_outermost(const code_place& call) const
    {
        const unwind_rule* rule =
            call.image->unwind ? call.image->unwind->find(call.where.as_offset(), false, pressure_) : nullptr;
        return rule && rule->what == unwind_rule::kind::outermost;
    }

    user_space& space_;
    process& process_;
    const architecture& cpu_;
    bool pressure_;
    std::vector<code_place>& frames_;
    const range_map<mapping>::range* last_ = nullptr;
};

stack_end user_space::unwind_into(process& p, const registers& state, const sample_record& s,
                                  size_t most_frames, bool pressure, std::vector<code_place>& frames)
{
    process_code code(*this, p, *state.cpu, pressure, frames);
    return unwind(state, s.stack, s.stack_is_full, code, most_frames);
}

} // namespace op
