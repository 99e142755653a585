#include "libop/model/sample_set.h"

namespace op {

u32 sample_set::image_number(const image& wanted)
{
    const auto [at, fresh] = image_numbers_.try_emplace(wanted.key(), static_cast<u32>(images.size()));
    if (fresh)
        images.push_back({wanted});
    else
        images[at->second].image.update(wanted);
    return at->second;
}

void sample_set::add(const sample_set& other, bool new_places)
{
    trouble += other.trouble;
    if (!new_places)
        return add_to_known_places(other);
    std::vector<u32> event_numbers, context_numbers, numbers, nodes{0};
    for (const event& e : other.events)
        event_numbers.push_back(events.add(e));
    for (context c : other.contexts) {
        c.event = event_numbers.at(c.event);
        context_numbers.push_back(contexts.add(c));
    }
    for (const image_samples& from : other.images) {
        numbers.push_back(image_number(from.image));
        image_samples& to = images[numbers.back()];
        to.symbols.insert(from.symbols.begin(), from.symbols.end());
        for (const auto& entry : from.counts.entries())
            to.counts.add(context_numbers[entry.context], entry.place, entry.amount);
    }
    const auto moved = [&](frame f) { return frame{numbers[f.image], f.where}; };
    for (u32 node = 1; node < other.stacks.size(); ++node)
        nodes.push_back(stacks.child(nodes[other.stacks[node].parent],
                                     frames.add(moved(other.frames[other.stacks[node].label]))));
    for (const auto& entry : other.stack_counts.entries())
        stack_counts.add(context_numbers[entry.context], nodes[static_cast<size_t>(entry.place)],
                         entry.amount);
    for (const arc& a : other.arcs)
        arcs.push_back({context_numbers[a.context], moved(a.caller), moved(a.callee), a.count});
}

/// With stacks nothing is added, since the flat counts and the stacks must hold the same samples.
void sample_set::add_to_known_places(const sample_set& other)
{
    u64 refused = other.total();
    std::map<context, u32> known;
    for (u32 number = 0; number < contexts.size() && stack_counts.empty(); ++number)
        known.emplace(contexts[number], number);
    for (const image_samples& from : other.images) {
        const auto number = image_numbers_.find(from.image.key());
        if (number == image_numbers_.end())
            continue;
        count_table& counts = images[number->second].counts;
        const std::vector<count_table::entry>& held = counts.entries();
        std::vector<count_table::entry> accepted;
        for (count_table::entry entry : from.counts.entries()) {
            const auto place = known.find(other.contexts[entry.context]);
            if (place == known.end())
                continue;
            entry.context = place->second;
            if (std::binary_search(held.begin(), held.end(), entry, [](auto& a, auto& b) {
                    return std::tie(a.context, a.place) < std::tie(b.context, b.place);
                }))
                accepted.push_back(entry);
        }
        for (const count_table::entry& entry : accepted) {
            counts.add(entry.context, entry.place, entry.amount);
            refused -= entry.amount.count;
        }
    }
    trouble[counter::unstored_samples] += refused;
}

u64 sample_set::total(bool with_idle) const
{
    u64 sum = 0;
    for (const image_samples& one : images)
        for (const auto& entry : one.counts.entries())
            sum += with_idle || !contexts[entry.context].idle ? entry.amount.count : 0;
    return sum;
}

void sample_set::compact() const
{
    stack_counts.entries();
    for (const image_samples& one : images)
        one.counts.entries();
}

size_t sample_set::rough_size() const
{
    size_t size = stacks.size() + stack_counts.rough_size() + frames.size() + 8 * size_t{contexts.size()};
    for (const image_samples& one : images)
        size += 16 + one.counts.rough_size() + 8 * one.symbols.size();
    return size;
}

void time_span::widen(const time_span& other)
{
    if (!other.empty())
        *this = empty() ? other : time_span{std::min(start, other.start), std::max(end, other.end)};
}

} // namespace op
