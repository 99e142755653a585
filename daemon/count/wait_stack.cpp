#include "daemon/count/wait_stack.h"

namespace op {
namespace {

bool is_language_runtime(std::string_view path)
{
    constexpr std::string_view prefixes[] = {"libc.so", "libc-2.", "libpthread", "librt",     "ld-linux",
                                             "ld-2.",   "ld-musl", "libstdc++",  "libc++.so", "libgcc_s"};
    const std::string_view name = base_name(path);
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool is_callers_own_code(const image& holder)
{
    if (holder.kind == image_kind::file)
        return !is_language_runtime(holder.name);
    return holder.kind == image_kind::anonymous;
}

bool is_in_scheduler(const code_place& place)
{
    const std::optional<symbol> function =
        place.image->name_at ? place.image->name_at(place.where.as_offset()) : std::nullopt;
    return function && function->name.find("schedule") != std::string::npos;
}

u32 frame_to_count_wait_at(std::span<const code_place> frames)
{
    const auto is_in_module_or_script = [](const code_place& place) {
        const image_kind kind = place.image->described.kind;
        return kind == image_kind::module || kind == image_kind::interpreted;
    };
    if (const auto found = std::ranges::find_if(frames, is_in_module_or_script); found != frames.end())
        return static_cast<u32>(found - frames.begin());
    const live_image* last_image = nullptr;
    for (u32 depth = 0; depth < frames.size(); ++depth) {
        const bool is_another_image = std::exchange(last_image, frames[depth].image) != frames[depth].image;
        if (is_another_image && is_callers_own_code(last_image->described))
            return depth;
    }
    // That leaves kernel threads, and stacks that are cut short.
    for (u32 depth = 0; depth < frames.size(); ++depth)
        if (!is_in_scheduler(frames[depth]))
            return depth;
    return 0;
}

} // namespace

void wait_stack::assign(std::span<const code_place> frames, stack_end end, const process& owner, u64 seen)
{
    frames_.assign(frames.begin(), frames.end());
    images_.clear();
    for (const code_place& place : frames)
        if (images_.empty() || images_.back().get() != place.image)
            images_.push_back(place.image->shared_from_this());
    end_ = end;
    counted_frame_ = frame_to_count_wait_at(frames);
    process_id_ = owner.id;
    seen_ = seen;
}

void wait_stack::clear()
{
    frames_.clear();
    images_.clear();
}

} // namespace op
