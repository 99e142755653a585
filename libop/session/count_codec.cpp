#include "libop/session/count_codec.h"

#include <deque>
#include <span>

namespace op {
namespace {

using count_entries = std::vector<count_table::entry>;

/// The value of samples in a group that stores none.
u64 implied_value(const event& sampled, u64 count)
{
    return sampled.weighted ? count : sampled.tally_of(count).value;
}

/// A record's groups, and the bytes that their columns point into.
class group_encoder {
public:
    group_encoder(const count_table& counts, const sample_set& owner, const std::vector<event>& events)
    {
        for (std::span rest(counts.entries()); !rest.empty();) {
            size_t size = 1;
            while (size < rest.size() && rest[size].is_in_group_of(rest[0]))
                ++size;
            const u32 event_number = owner.contexts[rest[0].context].event;
            add_group(event_number, events.at(event_number), rest.first(size));
            rest = rest.subspan(size);
        }
    }
    const std::vector<count_group>& groups() const { return groups_; }

private:
    /// Places, counts and values stand in separate columns, which compress better than rows.
    void add_group(u32 event_number, const event& sampled, std::span<const count_table::entry> entries)
    {
        const bool needs_values = std::any_of(entries.begin(), entries.end(), [&](const auto& entry) {
            return entry.amount.value != implied_value(sampled, entry.amount.count);
        });
        byte_writer& places = columns_.emplace_back();
        byte_writer& counts = columns_.emplace_back();
        byte_writer& values = columns_.emplace_back();
        u64 last_place = 0;
        for (const count_table::entry& entry : entries) {
            places.varint(entry.place - last_place);
            last_place = entry.place;
            counts.varint(entry.amount.count);
            if (needs_values)
                values.varint(entry.amount.value);
        }
        groups_.push_back({event_number, entries[0].context, places.data, counts.data, values.data,
                           std::nullopt, entries[0].slice});
    }

    std::deque<byte_writer> columns_;
    std::vector<count_group> groups_;
};

/// Sorts the frames, so that each is a small step from the last. Returns each frame's position in that order.
std::vector<u32> encode_frames(const frame_table& frames, const std::vector<u32>& file_numbers,
                               byte_writer& out)
{
    struct stored_frame {
        u64 location_bits;
        u32 file, number;
    };
    std::vector<stored_frame> sorted;
    sorted.reserve(frames.size());
    for (const frame& one : frames)
        sorted.push_back({one.where.bits(), file_numbers[one.image], static_cast<u32>(sorted.size())});
    std::sort(sorted.begin(), sorted.end(), [](const stored_frame& a, const stored_frame& b) {
        return a.file != b.file ? a.file < b.file : a.location_bits < b.location_bits;
    });

    std::vector<u32> positions(sorted.size());
    stored_frame last{};
    for (u32 position = 0; position < sorted.size(); ++position) {
        const stored_frame& next = sorted[position];
        positions[next.number] = position;
        out.varint(next.file - last.file);
        out.varint(next.file == last.file ? next.location_bits - last.location_bits : next.location_bits);
        last = next;
    }
    return positions;
}

count_entries decode_groups(const std::vector<count_group>& groups, const group_resolver& resolve)
{
    size_t most_entries = 0;
    for (const count_group& group : groups)
        most_entries += group.counts.size();
    count_entries entries;
    entries.reserve(std::min<size_t>(most_entries, 1 << 20));

    for (const count_group& group : groups) {
        const group_context context = resolve(group);
        byte_reader places(group.places), counts(group.counts), values(group.values);
        u64 place = 0;
        while (!places.done()) {
            place += places.varint();
            const u64 count = counts.varint();
            const u64 value = group.values.empty() ? implied_value(context.sampled, count) : values.varint();
            entries.push_back({context.number, context.slice, place, {count, value}});
        }
    }
    return entries;
}

/// Returns the number in `table` of each stored frame.
std::vector<u32> add_stored_frames(byte_reader in, const std::function<u32(u64)>& image_of,
                                   frame_table& table)
{
    std::vector<frame> frames;
    u64 file = 0, location_bits = 0;
    while (!in.done()) {
        const u64 file_step = in.varint();
        file += file_step;
        location_bits = (file_step == 0 ? location_bits : 0) + in.varint();
        frames.push_back({image_of(file), location::from_bits(location_bits)});
    }
    if (table.size() == 0)
        table.reserve(frames.size() + frames.size() / 8);
    std::vector<u32> numbers(frames.size());
    table.add_all(
        frames.size(), [&](size_t i) { return frames[i]; },
        [&](size_t i, u32 number) { numbers[i] = number; });
    return numbers;
}

/// Returns the number in `tree` of each stored node.
std::vector<u32> add_stored_nodes(const counts_record& stored, const std::vector<u32>& frame_numbers,
                                  prefix_tree& tree)
{
    struct stored_node {
        size_t parent;
        u32 frame_number;
    };
    constexpr size_t batch_size = 256; // whose parents are fetched while it is decoded
    const size_t most_nodes = stored.parents.size() + 1;
    if (tree.size() == 1)
        tree.reserve(most_nodes + most_nodes / 8);
    std::vector<u32> numbers{0}; // the root is not stored
    numbers.reserve(most_nodes);
    std::vector<stored_node> batch;
    for (byte_reader parents(stored.parents), frames(stored.node_frames); !parents.done(); batch.clear()) {
        while (!parents.done() && batch.size() < batch_size) {
            const size_t node = numbers.size() + batch.size();
            const u64 distance = parents.varint(), position = frames.varint();
            if (distance == 0 || distance > node)
                fail("a stack has an impossible parent");
            if (position >= frame_numbers.size())
                fail("a stack has an impossible frame");
            const stored_node next{node - static_cast<size_t>(distance),
                                   frame_numbers[static_cast<size_t>(position)]};
            if (next.parent < numbers.size())
                tree.prefetch(numbers[next.parent], next.frame_number);
            batch.push_back(next);
        }
        for (const stored_node& next : batch)
            numbers.push_back(tree.child(numbers[next.parent], next.frame_number));
    }
    return numbers;
}

} // namespace

std::string encode_counts(const count_table& counts, const sample_set& owner,
                          const std::vector<event>& events)
{
    return encode(counts_record{group_encoder(counts, owner, events).groups()});
}

std::string encode_stacks(const sample_set& samples, const std::vector<u32>& file_numbers,
                          const std::vector<event>& events)
{
    byte_writer frames, parents, node_frames;
    const std::vector<u32> positions = encode_frames(samples.frames, file_numbers, frames);
    for (u32 node = 1; node < samples.stacks.size(); ++node) {
        parents.varint(node - samples.stacks[node].parent);
        node_frames.varint(positions[samples.stacks[node].label]);
    }
    const group_encoder counts(samples.stack_counts, samples, events);
    return encode(counts_record{counts.groups(), frames.data, parents.data, node_frames.data});
}

u64 add_stored_counts(const counts_record& stored, const group_resolver& resolve, count_table& counts)
{
    count_entries entries = decode_groups(stored.groups, resolve);
    u64 total = 0;
    for (const count_table::entry& entry : entries)
        total += entry.amount.count;
    counts.add(std::move(entries));
    return total;
}

void add_stored_stacks(const counts_record& stored, const group_resolver& resolve,
                       const std::function<u32(u64)>& image_of, sample_counts& samples)
{
    const std::vector<u32> frame_numbers =
        add_stored_frames(byte_reader(stored.frames), image_of, samples.frames);
    const std::vector<u32> node_numbers = add_stored_nodes(stored, frame_numbers, samples.stacks);
    count_entries entries = decode_groups(stored.groups, resolve);
    for (count_table::entry& entry : entries) {
        if (entry.place == 0 || entry.place >= node_numbers.size())
            fail("a count belongs to no stack");
        entry.place = node_numbers[static_cast<size_t>(entry.place)];
    }
    samples.stack_counts.add(std::move(entries));
}

} // namespace op
