#include "libop/legacy/odb.h"

#include "libutil++/base/bytes.h"

namespace op {
namespace {

constexpr std::string_view odb_magic = "DAE\n";
constexpr size_t odb_descriptor_size = 32;
constexpr size_t odb_bytes_per_node = 20; // with its bucket

/// Offsets in the header.
struct odb_layout {
    size_t speed, mtime, mtime_size, callee_is_kernel, anon_start, size;
};

/// The layout with 8-byte alignment comes first. The last for 0x11 is a 32-bit time_t under that alignment,
/// as on ARM.
std::vector<odb_layout> odb_layouts(u32 version)
{
    if (version == 0x13)
        return {{32, 40, 8, 48, 56, 72}, {28, 36, 8, 44, 48, 64}};
    if (version == 0x12)
        return {{32, 40, 8, 48, 64, 88}, {28, 36, 8, 44, 60, 80}};
    return {{32, 40, 8, 48, 64, 88}, {28, 36, 4, 40, 56, 76}, {32, 40, 4, 44, 64, 88}};
}

bool has_layout(std::string_view bytes, const odb_layout& layout, std::endian order)
{
    if (bytes.size() < layout.size + odb_descriptor_size)
        return false;
    const u64 nodes = byte_reader(bytes, order).skip(layout.size).get<u32>();
    if (!std::has_single_bit(nodes) ||
        bytes.size() != layout.size + odb_descriptor_size + odb_bytes_per_node * nodes)
        return false;
    // Two layouts of 0x11 are equally long; a time read in the wrong one is absurd.
    return layout.mtime_size == 4 || layout.size != 88 ||
           byte_reader(bytes, order).skip(layout.mtime).get<u64>() >> 32 == 0 ||
           byte_reader(bytes, order).skip(4).get<u32>() != 0x11;
}

} // namespace

odb_file decode_odb(std::string_view bytes)
{
    if (!bytes.starts_with(odb_magic))
        fail("it is not an OProfile sample file");
    const auto order =
        byte_reader(bytes).skip(4).get<u32>() < 0x10000 ? std::endian::little : std::endian::big;
    const auto at = [&](size_t offset) { return byte_reader(bytes, order).skip(offset); };
    odb_file file;
    file.version = at(4).get<u32>();
    if (file.version < 0x11 || file.version > 0x13)
        fail("it has version {:#x}, and only 0x11 to 0x13 (OProfile 0.9.7 and later) are read", file.version);
    const auto layouts = odb_layouts(file.version);
    const auto layout =
        std::find_if(layouts.begin(), layouts.end(), [&](auto& l) { return has_layout(bytes, l, order); });
    if (layout == layouts.end())
        fail("it is truncated or damaged: its length of {} bytes fits no layout", bytes.size());
    file.has_local_layout = order == std::endian::little && layout == layouts.begin();
    file.cpu_type = at(8).get<u32>();
    file.event_code = at(12).get<u32>();
    file.unit_mask = at(16).get<u32>();
    file.count = at(20).get<u32>();
    file.is_kernel = at(24).get<u32>() != 0;
    file.mhz = std::bit_cast<double>(at(layout->speed).get<u64>());
    file.mtime = layout->mtime_size == 8 ? at(layout->mtime).get<u64>() : at(layout->mtime).get<u32>();
    file.callee_is_kernel = at(layout->callee_is_kernel).get<u32>() != 0;
    file.anon_start = at(layout->anon_start).get<u64>();
    file.callee_anon_start = at(layout->anon_start + 8).get<u64>();

    const u32 used = at(layout->size + 4).get<u32>();
    if (used > at(layout->size).get<u32>())
        fail("it is damaged: it claims more entries than it has room for");
    byte_reader nodes = at(layout->size + odb_descriptor_size + 16); // node 0 is a dummy
    for (u32 node = 1; node < used; ++node) {
        const u64 key = nodes.get<u64>();
        file.entries.emplace_back(key, nodes.part(8).get<u32>());
    }
    return file;
}

std::string encode_odb(const odb_file& file)
{
    const odb_layout layout = odb_layouts(file.version).front();
    byte_writer out;
    out.raw(odb_magic)
        .put(file.version)
        .put(file.cpu_type)
        .put(file.event_code)
        .put(file.unit_mask)
        .put(file.count);
    out.put<u64>(file.is_kernel)
        .put(std::bit_cast<u64>(file.mhz))
        .put(file.mtime)
        .put<u32>(file.callee_is_kernel);
    out.data.resize(layout.anon_start);
    out.put(file.anon_start).put(file.callee_anon_start).data.resize(layout.size);

    const auto used = static_cast<u32>(file.entries.size() + 1);
    std::vector<u32> buckets(std::max(128U, std::bit_ceil(used)));
    out.put(static_cast<u32>(buckets.size())).put(used).data.resize(layout.size + odb_descriptor_size + 16);
    u32 node = 0;
    for (const auto& [key, samples] : file.entries) {
        const auto folded = static_cast<u32>(key ^ (key >> 32));
        out.put(key).put(samples).put(
            std::exchange(buckets[(folded ^ (folded >> 8)) % buckets.size()], ++node));
    }
    out.data.resize(layout.size + odb_descriptor_size + 16 * buckets.size());
    for (const u32 first : buckets)
        out.put(first);
    return std::move(out.data);
}

} // namespace op
