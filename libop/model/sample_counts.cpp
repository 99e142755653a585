#include "libop/model/sample_counts.h"

#include "libop/model/symbol_detail.h"

namespace op {
namespace {

/// A JIT's function may bring a megabyte of code and lines.
size_t rough_size_of(const saved_symbol& saved)
{
    constexpr size_t entries_per_symbol = 8, bytes_per_entry = 256;
    size_t bytes = saved.function.name.size() + saved.code.size() + saved.inlining.bytes_in_memory();
    for (const auto& row : saved.lines)
        bytes += sizeof row + row.second.file.size();
    return entries_per_symbol + bytes / bytes_per_entry;
}

} // namespace

std::optional<u32> sample_counts::find_image(const image& wanted)
{
    for (; indexed_images_ < images.size(); ++indexed_images_)
        image_numbers_.try_emplace(images[indexed_images_].image.key(), static_cast<u32>(indexed_images_));
    const auto found = image_numbers_.find(wanted.key());
    return found == image_numbers_.end() ? std::nullopt : std::optional(found->second);
}

u32 sample_counts::image_number(const image& wanted)
{
    if (const std::optional<u32> known = find_image(wanted)) {
        images[*known].image.update(wanted);
        return *known;
    }
    images.push_back({wanted});
    return static_cast<u32>(images.size() - 1);
}

std::vector<u32> sample_counts::add_counts(const sample_counts& other, std::span<const u32> context_numbers)
{
    std::vector<u32> numbers_here;
    for (const image_samples& from : other.images) {
        numbers_here.push_back(image_number(from.image));
        image_samples& to = images[numbers_here.back()];
        for (const auto& [start, saved] : from.symbols)
            keep_fullest(to.symbols, start, saved);
        for (const count_table::entry& entry : from.counts.entries())
            to.counts.add(context_numbers[entry.context], entry.place, entry.amount);
    }

    std::vector<u32> nodes_here{0};
    for (u32 node = 1; node < other.stacks.size(); ++node) {
        const frame theirs = other.frames[other.stacks[node].label];
        const u32 frame_here = frames.add({numbers_here[theirs.image], theirs.where});
        nodes_here.push_back(stacks.child(nodes_here[other.stacks[node].parent], frame_here));
    }
    for (const count_table::entry& entry : other.stack_counts.entries())
        stack_counts.add(context_numbers[entry.context], nodes_here[static_cast<size_t>(entry.place)],
                         entry.amount);
    return numbers_here;
}

void sample_counts::take_needed_names(sample_counts& other)
{
    std::vector<const image_samples*> sources; // by the image's number here; null if `other` lacks it
    for (image_samples& one : images) {
        const std::optional<u32> number = other.find_image(one.image);
        sources.push_back(number ? &other.images[*number] : nullptr);
        if (number)
            one.image.update(other.images[*number].image);
    }
    const auto take_name_at = [&](u32 image, u64 place) {
        if (!sources[image])
            return;
        const std::map<u64, saved_symbol>& symbols = sources[image]->symbols;
        const auto next = symbols.upper_bound(place);
        if (next != symbols.begin())
            keep_fullest(images[image].symbols, std::prev(next)->first, std::prev(next)->second);
    };
    for (u32 image = 0; image < images.size(); ++image)
        for (const count_table::entry& entry : images[image].counts.entries())
            take_name_at(image, entry.place);
    for (const frame& one : frames)
        take_name_at(one.image, one.where.bits());
}

u64 sample_counts::total() const
{
    u64 sum = 0;
    for (const image_samples& one : images)
        for (const count_table::entry& entry : one.counts.entries())
            sum += entry.amount.count;
    return sum;
}

std::vector<u64> sample_counts::totals_by_context(size_t contexts) const
{
    std::vector<u64> totals(contexts);
    for (const image_samples& one : images)
        for (const count_table::entry& entry : one.counts.entries())
            totals[entry.context] += entry.amount.count;
    return totals;
}

void sample_counts::compact() const
{
    stack_counts.entries();
    for (const image_samples& one : images)
        one.counts.entries();
}

size_t sample_counts::rough_size() const
{
    constexpr size_t entries_per_image = 16;
    size_t size = stacks.size() + stack_counts.rough_size() + frames.size();
    for (const image_samples& one : images) {
        size += entries_per_image + one.counts.rough_size();
        for (const auto& [start, saved] : one.symbols)
            size += rough_size_of(saved);
    }
    return size;
}

} // namespace op
