#include "daemon/count/interval_builder.h"

namespace op {
namespace {

u64 address_of(const live_image& image)
{
    return reinterpret_cast<uintptr_t>(&image);
}

/// Saves the symbol at each offset, with one look-up for each symbol.
void save_symbols_at(std::vector<u64> offsets, const kernel_namer& name_at,
                     std::map<u64, saved_symbol>& saved)
{
    std::sort(offsets.begin(), offsets.end());
    std::optional<symbol> last;
    for (const u64 offset : offsets) {
        if (last && last->contains(link_address(offset)))
            continue;
        last = name_at(file_offset(offset));
        if (last)
            saved.try_emplace(last->start.value, saved_symbol{*last});
    }
}

} // namespace

void finished_samples::date_slices(u64 wall_offset)
{
    for (i64& border : slice_borders)
        border = static_cast<i64>(static_cast<u64>(border) + wall_offset);
}

interval_builder::interval_builder(bool with_stacks, file_listener listener, bool slices_time)
    : with_stacks_(with_stacks), listener_(std::move(listener)),
      truncated_(std::make_shared<live_image>(image{image_kind::truncated, truncated_image_name})),
      slicer_(slices_time)
{
}

u32 interval_builder::number_of(const live_image& image)
{
    const auto [entry, is_new] =
        image_numbers_.try_emplace(address_of(image), static_cast<u32>(images_.size()));
    if (is_new) {
        images_.push_back({image.shared_from_this()});
        samples_.images.push_back({image.described});
    }
    return entry->second;
}

void interval_builder::note_hit(sampled_image& sampled)
{
    const bool is_first_frame_in_it = sampled.last_sample != sample_number_;
    if (!is_first_frame_in_it || sampled.image->described.kind != image_kind::file)
        return;
    sampled.last_sample = sample_number_;
    ++sampled.hits;
    sampled.image->file->count_hit(sample_number_);
    announce_hit(*sampled.image, {sampled.hits, busy_samples_}, listener_);
}

void interval_builder::add(u32 context, tally amount, std::span<const frame> stack, u32 counted_frame,
                           u32 slice)
{
    const frame& counted = stack[counted_frame];
    samples_.images[counted.image].counts.add(context, counted.where.bits(), amount, slice);
    if (with_stacks_)
        stacks_.add(samples_, context, amount, stack, slice);
}

void interval_builder::count(const placed_sample& sample, const std::shared_ptr<jit_code>& jit)
{
    ++sample_number_;
    if (!sample.is_idle)
        ++busy_samples_;
    frames_.clear();
    std::optional<u32> jit_image;
    const live_image* last_image = nullptr; // most callers lie in their callee's image
    u32 image_number = 0;
    for (const code_place& place : sample.stack) {
        if (place.image != last_image) {
            last_image = place.image;
            image_number = number_of(*place.image);
            note_hit(images_[image_number]);
            if (jit && place.image == jit->image.get())
                jit_image = image_number;
        }
        frames_.push_back({image_number, place.where});
    }
    if (sample.end != stack_end::whole)
        frames_.push_back({number_of(*truncated_), sample.end});

    const auto count_in_slice = [&](u32 slice, tally amount) {
        if (jit_image)
            jit_samples_.add(
                jit, {sample.context, amount, sample.time, frames_, *jit_image, sample.counted_frame, slice});
        else
            add(sample.context, amount, frames_, sample.counted_frame, slice);
    };
    if (sample.end_of_wait == 0)
        return count_in_slice(slicer_.slice_at(sample.time), sample.amount);
    for (const time_slicer::part& part : slicer_.parts_of_wait(sample.amount, sample.end_of_wait))
        count_in_slice(part.slice, part.amount);
}

void interval_builder::keep_names(const jit_code& jit, std::vector<saved_symbol> symbols)
{
    // There may be names without samples: those that came too late for an earlier interval.
    if (symbols.empty() && !image_numbers_.contains(address_of(*jit.image)))
        return;
    const u32 number = number_of(*jit.image);
    samples_.images[number].image = jit.names.description();
    for (saved_symbol& saved : symbols)
        samples_.images[number].symbols.try_emplace(saved.function.start.value, std::move(saved));
}

void interval_builder::keep_kernel_names()
{
    std::vector<std::vector<u64>> offsets(images_.size());
    for (const frame& one : samples_.frames)
        if (images_[one.image].image->name_at)
            offsets[one.image].push_back(one.where.as_offset().value);
    for (size_t number = 0; number < images_.size(); ++number) {
        const kernel_namer& name_at = images_[number].image->name_at;
        if (!name_at)
            continue;
        for (const count_table::entry& entry : samples_.images[number].counts.entries())
            offsets[number].push_back(entry.place);
        save_symbols_at(std::move(offsets[number]), name_at, samples_.images[number].symbols);
    }
}

/// A script's frames are only ever recorded in stacks.
void interval_builder::keep_script_names()
{
    for (const frame& one : samples_.frames) {
        if (const script_namer& function_of = images_[one.image].image->script_function) {
            const saved_symbol& saved = function_of(one.where.as_script_line().function);
            samples_.images[one.image].symbols.try_emplace(saved.function.start.value, saved);
        }
    }
}

finished_samples interval_builder::take(bool is_last)
{
    jit_samples_.end_interval(is_last);
    stacks_.finish(samples_);
    keep_kernel_names();
    keep_script_names();

    std::vector<file_reference> files(images_.size());
    for (size_t number = 0; number < images_.size(); ++number) {
        const live_image& sampled = *images_[number].image;
        if (sampled.file)
            samples_.images[number].image = sampled.file->description(sampled.described);
        if (sampled.described.kind == image_kind::file)
            files[number] = sampled.file->for_keeper();
    }
    images_.clear();
    image_numbers_.clear();
    busy_samples_ = 0;
    first_sample_ = sample_number_ + 1;
    const std::vector<u64> borders = slicer_.take_borders();
    return {std::exchange(samples_, {}), std::move(files), {borders.begin(), borders.end()}};
}

} // namespace op
