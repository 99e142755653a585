#include "libop/legacy/odb.h"

#include "libutil++/base/bytes.h"
#include "libutil++/os/file.h"

namespace op {
namespace {

// A file is a header, the table's descriptor, an array of nodes, and as many hash buckets.
constexpr std::string_view odb_magic = "DAE\n";
constexpr u32 oldest_odb_version = 0x11;
constexpr u32 newest_odb_version = 0x13;
constexpr size_t odb_descriptor_size = 32; ///< the number of nodes, the number in use, and padding
constexpr size_t odb_node_size = 16;       ///< a key, its samples, and the next node of its bucket
constexpr size_t odb_bucket_size = 4;      ///< its first node; node 0 is never used, and means none

/// The offsets of those of the header's fields that differ between versions and machines.
struct odb_layout {
    size_t mhz;
    size_t mtime;
    size_t mtime_size;
    size_t callee_is_kernel;
    size_t anon_start; ///< the callee's follows it
    size_t header_size;

    size_t first_node() const { return header_size + odb_descriptor_size; }
};

/// The first has 8-byte alignment, and the second the 4-byte alignment of i386. The third of version 0x11 has
/// 8-byte alignment and a 32-bit time_t, as on ARM.
std::vector<odb_layout> odb_layouts(u32 version)
{
    if (version == 0x13)
        return {{32, 40, 8, 48, 56, 72}, {28, 36, 8, 44, 48, 64}};
    if (version == 0x12)
        return {{32, 40, 8, 48, 64, 88}, {28, 36, 8, 44, 60, 80}};
    return {{32, 40, 8, 48, 64, 88}, {28, 36, 4, 40, 56, 76}, {32, 40, 4, 44, 64, 88}};
}

/// A sample file's bytes, and their order.
struct odb_bytes {
    std::string_view bytes;
    std::endian order;

    byte_reader at(size_t offset) const { return byte_reader(bytes, order).skip(offset); }
    u32 version() const { return at(odb_magic.size()).get<u32>(); }
};

/// The version is a small number only in the right byte order.
std::endian odb_byte_order(std::string_view bytes)
{
    const odb_bytes as_little_endian{bytes, std::endian::little};
    return as_little_endian.version() <= UINT16_MAX ? std::endian::little : std::endian::big;
}

u64 read_mtime(const odb_bytes& file, const odb_layout& layout)
{
    byte_reader in = file.at(layout.mtime);
    return layout.mtime_size == sizeof(u64) ? in.get<u64>() : in.get<u32>();
}

/// The right layout finds a number of nodes that is a power of two, and that explains the file's length.
bool has_layout(const odb_bytes& file, const odb_layout& layout)
{
    if (file.bytes.size() < layout.first_node())
        return false;
    const u64 nodes = file.at(layout.header_size).get<u32>();
    const u64 expected_size = layout.first_node() + nodes * (odb_node_size + odb_bucket_size);
    if (!std::has_single_bit(nodes) || file.bytes.size() != expected_size)
        return false;
    // Two layouts of the oldest version are equally long. Read in the wrong one, the time is absurd.
    return file.version() != oldest_odb_version || read_mtime(file, layout) <= UINT32_MAX;
}

void decode_odb_header(const odb_bytes& source, const odb_layout& layout, odb_file& file)
{
    byte_reader common_fields = source.at(odb_magic.size());
    file.version = common_fields.get<u32>();
    file.cpu_type = common_fields.get<u32>();
    file.event_code = common_fields.get<u32>();
    file.unit_mask = common_fields.get<u32>();
    file.count = common_fields.get<u32>();
    file.is_kernel = common_fields.get<u32>() != 0;
    file.mhz = std::bit_cast<double>(source.at(layout.mhz).get<u64>());
    file.mtime = read_mtime(source, layout);
    file.callee_is_kernel = source.at(layout.callee_is_kernel).get<u32>() != 0;
    byte_reader anon_starts = source.at(layout.anon_start);
    file.anon_start = anon_starts.get<u64>();
    file.callee_anon_start = anon_starts.get<u64>();
}

std::vector<odb_file::entry> decode_odb_table(const odb_bytes& source, const odb_layout& layout)
{
    byte_reader descriptor = source.at(layout.header_size);
    const u32 nodes = descriptor.get<u32>();
    const u32 nodes_in_use = descriptor.get<u32>();
    if (nodes_in_use > nodes)
        fail("it is damaged: it claims more entries than it has room for");
    std::vector<odb_file::entry> entries;
    for (u32 node = 1; node < nodes_in_use; ++node) {
        byte_reader in = source.at(layout.first_node() + node * odb_node_size);
        const u64 key = in.get<u64>();
        const u32 samples = in.get<u32>();
        entries.push_back({key, samples});
    }
    return entries;
}

void encode_odb_header(const odb_file& file, const odb_layout& layout, byte_writer& out)
{
    out.raw(odb_magic).put(file.version).put(file.cpu_type);
    out.put(file.event_code).put(file.unit_mask).put(file.count).put<u32>(file.is_kernel);
    out.data.resize(layout.mhz);
    out.put(std::bit_cast<u64>(file.mhz)).put(file.mtime).put<u32>(file.callee_is_kernel);
    out.data.resize(layout.anon_start);
    out.put(file.anon_start).put(file.callee_anon_start);
    out.data.resize(layout.header_size);
}

/// The format fixes this hash, since OProfile's tools look keys up by it.
size_t odb_bucket_of(u64 key, size_t buckets)
{
    const auto folded = static_cast<u32>(key ^ (key >> 32));
    return (folded ^ (folded >> 8)) % buckets;
}

void encode_odb_table(const std::vector<odb_file::entry>& entries, const odb_layout& layout, byte_writer& out)
{
    constexpr u32 fewest_nodes = 128;
    const auto nodes_in_use = static_cast<u32>(entries.size() + 1);
    const u32 nodes = std::max(fewest_nodes, std::bit_ceil(nodes_in_use));
    out.put(nodes).put(nodes_in_use);
    out.data.resize(layout.first_node() + odb_node_size);

    std::vector<u32> buckets(nodes);
    u32 node = 1;
    for (const odb_file::entry& entry : entries) {
        u32& first_in_bucket = buckets[odb_bucket_of(entry.key, nodes)];
        out.put(entry.key).put(entry.samples).put(first_in_bucket);
        first_in_bucket = node;
        ++node;
    }
    out.data.resize(layout.first_node() + nodes * odb_node_size);
    for (const u32 first_in_bucket : buckets)
        out.put(first_in_bucket);
}

} // namespace

odb_file decode_odb(std::string_view bytes)
{
    if (!bytes.starts_with(odb_magic))
        fail("it is not an OProfile sample file");
    const odb_bytes source{bytes, odb_byte_order(bytes)};
    const u32 version = source.version();
    if (version < oldest_odb_version || version > newest_odb_version)
        fail("it has version {:#x}, and only 0x11 to 0x13 (OProfile 0.9.7 and later) are read", version);
    const std::vector<odb_layout> layouts = odb_layouts(version);
    const auto layout = std::find_if(layouts.begin(), layouts.end(), [&](const odb_layout& candidate) {
        return has_layout(source, candidate);
    });
    if (layout == layouts.end())
        fail("it is truncated or damaged: its length of {} bytes fits no layout", bytes.size());

    odb_file file;
    decode_odb_header(source, *layout, file);
    file.entries = decode_odb_table(source, *layout);
    file.has_local_layout = source.order == std::endian::little && layout == layouts.begin();
    return file;
}

odb_file read_odb(const std::string& path)
{
    constexpr size_t largest_odb_file = 1 << 30;
    const unique_fd file = open_regular(path);
    if (!file)
        fail("{}", errno_text());
    return decode_odb(read_all(file.get(), "it", largest_odb_file));
}

std::string encode_odb(const odb_file& file)
{
    const odb_layout layout = odb_layouts(file.version).front();
    byte_writer out;
    encode_odb_header(file, layout, out);
    encode_odb_table(file.entries, layout, out);
    return std::move(out.data);
}

} // namespace op
