#include "daemon/count/interval_builder.h"

#include "daemon/jit/jit_source.h"

#include <bit>

namespace op {

interval_builder::interval_builder(bool with_stacks, file_listener listener)
    : with_stacks_(with_stacks), listener_(std::move(listener)),
      truncated_(std::make_shared<live_image>(image{image_kind::truncated, "[truncated]"}))
{
}

/// The keeper copies a large file only once its hits pay for that, so it hears of the file again whenever
/// they have doubled. The system's own files are not overwritten in place, and can wait for the end of the
/// interval.
void interval_builder::note_hit(live_image& image)
{
    ++image.file.hits;
    ++image.hits_in_interval;
    if (!listener_ || !image.file.notes)
        return;
    if (image.may_be_closed) {           // it will not be at hand when the interval ends
        if (image.hits_in_interval == 1) // a reset may have deleted its copy
            image.file.notes->is_needed = true;
        if (image.file.notes->is_needed && std::has_single_bit(image.hits_in_interval))
            listener_(image, is_prominent(image.hits_in_interval, busy_samples_in_interval_));
    } else if (std::has_single_bit(image.file.hits)) {
        if (image.file.hits == 1 || !is_system_path(image.described.name))
            listener_(image, false);
    }
}

u32 interval_builder::number_of(live_image& image)
{
    if (std::exchange(image.numbered_in, serial_) != serial_) {
        image.number = static_cast<u32>(images_.size());
        images_.push_back(image.shared_from_this());
        samples_.images.emplace_back();
        image.hits_in_interval = 0;
    }
    const bool is_first_frame_in_it = std::exchange(image.last_sample, sample_count_) != sample_count_;
    if (is_first_frame_in_it && image.described.kind == image_kind::file)
        note_hit(image);
    return image.number;
}

void interval_builder::add(u32 context, tally amount, std::span<frame> stack, jit_source* jit, u64 time)
{
    for (frame& f : stack)
        if (jit && images_[f.image].get() == &jit->image())
            f.where = jit->sample(f.where.as_jit_address().address, time);
    samples_.images[stack[0].image].counts.add(context, stack[0].where.bits(), amount);
    if (with_stacks_)
        stacks_.add(samples_, context, amount, stack);
}

void interval_builder::count(u32 context, tally amount, std::span<const code_place> stack, stack_end end,
                             const std::shared_ptr<jit_source>& jit, u64 time, u64 pass)
{
    constexpr size_t most_waiting_frames = 200'000;
    scratch_.clear();
    ++sample_count_;
    busy_samples_in_interval_ += samples_.contexts[context].is_idle() ? 0 : 1;
    bool in_jit = false;
    for (const code_place& place : stack) {
        scratch_.push_back({number_of(*place.image), place.where});
        in_jit = in_jit || (jit && place.image == &jit->image());
    }
    if (end != stack_end::whole)
        scratch_.push_back({number_of(*truncated_), end});
    if (!in_jit)
        return add(context, amount, scratch_, nullptr, time);
    jit_samples& waiting = jits_[jit];
    waiting.samples.push_back({context, amount, time, scratch_.size()});
    waiting.frames.insert(waiting.frames.end(), scratch_.begin(), scratch_.end());
    if (!jit->prefers_delay() || waiting.frames.size() > most_waiting_frames)
        release(*jit, waiting, pass);
}

void interval_builder::release(jit_source& jit, jit_samples& waiting, u64 pass)
{
    jit.catch_up(pass);
    std::span<frame> rest(waiting.frames);
    for (const waiting_sample& s : waiting.samples) {
        add(s.context, s.amount, rest.first(s.frames), &jit, s.time);
        rest = rest.subspan(s.frames);
    }
    waiting.samples.clear();
    waiting.frames.clear();
}

void interval_builder::keep_names(jit_source& jit, jit_samples& waiting, u64 pass)
{
    release(jit, waiting, pass);
    for (saved_symbol& saved : jit.take_symbols()) {
        const u32 number = number_of(jit.image());
        samples_.images[number].symbols.try_emplace(saved.function.start.value, std::move(saved));
    }
}

void interval_builder::settle(const std::shared_ptr<jit_source>& jit, u64 pass)
{
    jit->note_writer_ended();
    if (const auto found = jits_.find(jit); found != jits_.end()) {
        keep_names(*jit, found->second, pass);
        jits_.erase(found);
    }
    jit->close_files();
}

void interval_builder::attach_kernel_names()
{
    std::vector<std::vector<u64>> offsets(images_.size());
    for (const frame& f : samples_.frames)
        if (images_[f.image]->name_at)
            offsets[f.image].push_back(f.where.as_offset().value);
    for (size_t i = 0; i < images_.size(); ++i) {
        if (!images_[i]->name_at)
            continue;
        for (const auto& entry : samples_.images[i].counts.entries())
            offsets[i].push_back(entry.place);
        std::sort(offsets[i].begin(), offsets[i].end());
        std::optional<symbol> last;
        for (const u64 offset : offsets[i])
            if (!(last && last->contains(link_address(offset))) &&
                (last = images_[i]->name_at(file_offset(offset))))
                samples_.images[i].symbols.try_emplace(last->start.value, saved_symbol{*last});
    }
}

finished_samples interval_builder::take(u64 pass)
{
    for (auto& [jit, waiting] : jits_)
        keep_names(*jit, waiting, pass);
    stacks_.finish(samples_);
    attach_kernel_names();
    finished_samples done;
    for (size_t i = 0; i < images_.size(); ++i) {
        samples_.images[i].image = images_[i]->described;
        done.files.push_back(images_[i]->described.kind == image_kind::file ? images_[i]->file.for_keeper()
                                                                            : file_reference());
    }
    done.samples = std::exchange(samples_, {});
    images_.clear();
    busy_samples_in_interval_ = 0;
    ++serial_;
    return done;
}

} // namespace op
