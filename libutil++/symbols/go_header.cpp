#include "libutil++/symbols/go_header.h"

namespace op {
namespace {

constexpr std::pair<u32, go_version> go_magic_numbers[] = {{0xfffffffb, go_version::go1_2},
                                                           {0xfffffffa, go_version::go1_16},
                                                           {0xfffffff0, go_version::go1_18},
                                                           {0xfffffff1, go_version::go1_20}};
constexpr u64 most_go_functions = 1 << 24;
constexpr size_t most_go_header_words = 8;

/// Gives the fields up to `pc_quantum`.
std::optional<go_layout> decode_go_signature(std::string_view bytes, std::endian byte_order)
{
    if (bytes.size() < go_signature_size)
        return std::nullopt;
    byte_reader in(bytes, byte_order);
    const u32 magic = in.get<u32>();
    const u16 padding = in.get<u16>();
    const u8 pc_quantum = in.get<u8>();
    const u8 word_size = in.get<u8>();
    const bool has_usual_quantum = pc_quantum == 1 || pc_quantum == 2 || pc_quantum == 4;
    const bool has_usual_word = word_size == sizeof(u32) || word_size == sizeof(u64);
    if (padding != 0 || !has_usual_quantum || !has_usual_word)
        return std::nullopt;
    for (const auto& [number, version] : go_magic_numbers)
        if (magic == number)
            return go_layout{version, byte_order, word_size, pc_quantum};
    return std::nullopt;
}

/// The index follows the count, and is followed by the offset of the list of files. All offsets count from
/// the header.
bool complete_go1_2_layout(const go_table::reader& read, link_address start, go_layout& layout)
{
    layout.index = start + go_signature_size + layout.word_size;
    layout.records = start;
    layout.names = start;
    layout.file_names = start;
    layout.pc_tables = start;
    const link_address index_end = layout.index + (2 * layout.function_count + 1) * layout.word_size;
    const std::string offset = read(index_end, sizeof(u32));
    if (offset.size() != sizeof(u32))
        return false;
    layout.unit_files = start + byte_reader(offset, layout.byte_order).get<u32>();
    return true;
}

} // namespace

bool starts_like_go_table(std::string_view bytes, std::endian byte_order)
{
    return decode_go_signature(bytes, byte_order).has_value();
}

std::optional<go_layout> read_go_header(const go_table::reader& read, link_address start,
                                        std::endian byte_order)
{
    constexpr size_t size = go_signature_size + most_go_header_words * sizeof(u64);
    const std::string bytes = read(start, size);
    std::optional<go_layout> layout = decode_go_signature(bytes, byte_order);
    if (!layout || bytes.size() != size)
        return std::nullopt;
    byte_reader in(std::string_view(bytes).substr(go_signature_size), byte_order);
    const auto take_word = [&] { return layout->word_size == sizeof(u64) ? in.get<u64>() : in.get<u32>(); };

    layout->function_count = take_word();
    if (layout->function_count == 0 || layout->function_count > most_go_functions)
        return std::nullopt;
    if (layout->version == go_version::go1_2)
        return complete_go1_2_layout(read, start, *layout) ? layout : std::nullopt;

    take_word(); // the number of files
    if (layout->version >= go_version::go1_18)
        take_word(); // the start of the code, which Go 1.26 no longer fills in
    for (link_address* part :
         {&layout->names, &layout->unit_files, &layout->file_names, &layout->pc_tables, &layout->index})
        *part = start + take_word();
    layout->records = layout->index;
    return layout;
}

} // namespace op
