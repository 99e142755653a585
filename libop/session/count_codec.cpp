#include "libop/session/count_codec.h"

#include "libutil++/base/bytes.h"

#include <span>

namespace op {
namespace {

constexpr u64 idle_flag = 1;
constexpr u64 weights_flag = 2;

u64 optional_number(i32 number)
{
    return u64{static_cast<u32>(number) + 1};
}

i32 read_optional_number(byte_reader& in)
{
    return static_cast<i32>(static_cast<u32>(in.varint()) - 1);
}

/// Places, counts and weights stand in separate columns, which compress better than rows.
void encode_group(byte_writer& out, const context& c, std::span<const count_table::entry> group)
{
    const bool weights =
        std::any_of(group.begin(), group.end(), [](auto& e) { return e.amount.weight != e.amount.count; });
    out.varint(c.event).varint((c.idle ? idle_flag : 0) | (weights ? weights_flag : 0));
    out.varint(optional_number(c.tgid)).varint(optional_number(c.tid)).varint(optional_number(c.cpu));
    out.string(c.app).string(c.task).string(c.cgroup).varint(group.size());
    u64 place = 0;
    for (const auto& entry : group)
        out.varint(entry.place - std::exchange(place, entry.place));
    for (const auto& entry : group)
        out.varint(entry.amount.count);
    if (weights)
        for (const auto& entry : group)
            out.varint(entry.amount.weight);
}

std::vector<count_table::entry> decode_groups(byte_reader in, const context_numbering& number_of)
{
    std::vector<count_table::entry> entries;
    entries.reserve(std::min<size_t>(in.left() / 2, 1 << 20));
    while (!in.done()) {
        context c;
        c.event = static_cast<u32>(in.varint());
        const u64 flags = in.varint();
        c.idle = (flags & idle_flag) != 0;
        for (i32* number : {&c.tgid, &c.tid, &c.cpu})
            *number = read_optional_number(in);
        for (std::string* text : {&c.app, &c.task, &c.cgroup})
            *text = in.string();
        const u32 number = number_of(std::move(c));
        const size_t first = entries.size();
        u64 place = 0;
        for (size_t count = in.count(); count != 0; --count)
            entries.push_back({number, place += in.varint(), {}});
        for (size_t i = first; i < entries.size(); ++i)
            entries[i].amount.count = entries[i].amount.weight = in.varint();
        for (size_t i = first; i < entries.size() && (flags & weights_flag) != 0; ++i)
            entries[i].amount.weight = in.varint();
    }
    return entries;
}

} // namespace

std::string encode_counts(const count_table& counts, const sample_set& owner)
{
    byte_writer out;
    for (std::span rest(counts.entries()); !rest.empty();) {
        size_t size = 1;
        while (size < rest.size() && rest[size].context == rest[0].context)
            ++size;
        encode_group(out, owner.contexts[rest[0].context], rest.first(size));
        rest = rest.subspan(size);
    }
    return std::move(out.data);
}

u64 decode_counts(std::string_view payload, const context_numbering& number_of, count_table& counts)
{
    u64 total = 0;
    std::vector<count_table::entry> entries = decode_groups(byte_reader(payload), number_of);
    for (const auto& entry : entries)
        total += entry.amount.count;
    counts.add(std::move(entries));
    return total;
}

std::string encode_stacks(const sample_set& samples, const std::vector<u32>& file_numbers)
{
    struct stored_frame {
        u64 offset;
        u32 file, label;
    };
    std::vector<stored_frame> order;
    order.reserve(samples.frames.size());
    for (const frame& f : samples.frames)
        order.push_back({f.where.bits(), file_numbers[f.image], static_cast<u32>(order.size())});
    std::sort(order.begin(), order.end(),
              [](auto& a, auto& b) { return a.file != b.file ? a.file < b.file : a.offset < b.offset; });

    byte_writer out;
    out.varint(order.size());
    std::vector<u32> rank(order.size());
    stored_frame before{};
    for (u32 i = 0; i < order.size(); ++i) {
        const stored_frame& now = order[i];
        rank[now.label] = i;
        out.varint(now.file - before.file).varint(now.offset - (now.file == before.file ? before.offset : 0));
        before = now;
    }
    out.varint(samples.stacks.size() - 1);
    for (u32 node = 1; node < samples.stacks.size(); ++node)
        out.varint(node - samples.stacks[node].parent);
    for (u32 node = 1; node < samples.stacks.size(); ++node)
        out.varint(rank[samples.stacks[node].label]);
    return std::move(out.raw(encode_counts(samples.stack_counts, samples)).data);
}

void decode_stacks(std::string_view payload, const context_numbering& number_of,
                   const std::function<u32(u64)>& image_of, sample_set& samples)
{
    byte_reader in(payload);
    std::vector<frame> frames(in.count());
    u64 file = 0, offset = 0;
    for (frame& f : frames) {
        const u64 step = in.varint();
        file += step;
        offset = (step == 0 ? offset : 0) + in.varint();
        f = {image_of(file), location::from_bits(offset)};
    }
    std::vector<u32> labels(frames.size());
    if (samples.frames.size() == 0)
        samples.frames.reserve(labels.size() + labels.size() / 8);
    samples.frames.add_all(
        frames.size(), [&](size_t i) { return frames[i]; }, [&](size_t i, u32 label) { labels[i] = label; });
    // First each node's parent in the block, then its number in the set.
    std::vector<u32> nodes(in.count() + 1);
    if (samples.stacks.size() == 1)
        samples.stacks.reserve(nodes.size() + nodes.size() / 8);
    for (size_t node = 1; node < nodes.size(); ++node) {
        const u64 distance = in.varint();
        if (distance == 0 || distance > node)
            fail("a stack has an impossible parent");
        nodes[node] = static_cast<u32>(node - distance);
    }
    std::vector<u32> node_labels(nodes.size());
    for (u32& label : std::span(node_labels).subspan(1)) {
        const u64 number = in.varint();
        if (number >= labels.size())
            fail("a stack has an impossible frame");
        label = labels[static_cast<size_t>(number)];
    }
    for (size_t node = 1; node < nodes.size(); ++node) {
        if (const size_t later = node + 24; later < nodes.size() && nodes[later] < node)
            samples.stacks.prefetch(nodes[nodes[later]], node_labels[later]);
        nodes[node] = samples.stacks.child(nodes[nodes[node]], node_labels[node]);
    }
    auto entries = decode_groups(in, number_of);
    if (std::any_of(entries.begin(), entries.end(),
                    [&](auto& e) { return e.place == 0 || e.place >= nodes.size(); }))
        fail("a count belongs to no stack");
    for (auto& entry : entries)
        entry.place = nodes[static_cast<size_t>(entry.place)];
    samples.stack_counts.add(std::move(entries));
}

} // namespace op
