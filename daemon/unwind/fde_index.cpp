#include "daemon/unwind/fde_index.h"

#include "libutil++/elf/cfi_codes.h"

namespace op {

using namespace cfi_codes;

namespace {

std::optional<frame_description> read_fde_at(const cfi_source& source, u64 position)
{
    const std::optional<cfi_header> header = read_cfi_header(source, position);
    return header ? read_fde(source, *header) : std::nullopt;
}

} // namespace

/// The header has a version, the encodings of the three things that follow, a pointer to .eh_frame, and the
/// number of FDEs. The table follows it.
std::optional<linked_fde_index> linked_fde_index::decode(link_address start, std::string_view header)
{
    constexpr char usual_start[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    if (header.size() < header_size || !header.starts_with({usual_start, sizeof usual_start}))
        return std::nullopt;
    linked_fde_index index;
    index.start_ = start;
    index.count_ = byte_reader(header).skip(sizeof usual_start + sizeof(i32)).get<u32>();
    return index;
}

std::optional<frame_description> linked_fde_index::find(link_address address, const code_reader& image,
                                                        u8 address_size) const
{
    // An entry has two distances from the start of .eh_frame_hdr.
    enum field : u64 { function = 0, fde = sizeof(i32) };
    constexpr u64 entry_size = 2 * sizeof(i32);
    const u64 address_mask = address_size == sizeof(u32) ? UINT32_MAX : UINT64_MAX;
    const auto target_of = [&](u64 entry, field which) {
        const i64 distance =
            read_code<i32>(image, start_.value + header_size + entry * entry_size + which).value_or(0);
        return (start_.value + static_cast<u64>(distance)) & address_mask;
    };

    // Bisects for the first function that starts above the address.
    u64 low = 0;
    u64 high = count_;
    while (low < high) {
        const u64 middle = low + (high - low) / 2;
        if (target_of(middle, function) <= address.value)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return std::nullopt;
    return read_fde_at({image, cfi_format::eh_frame, address_size}, target_of(low - 1, fde));
}

indexed_cfi_section::indexed_cfi_section(std::string bytes, u64 start, cfi_format format, u8 address_size,
                                         memory_loan loan)
    : loan_(std::move(loan)), bytes_(std::move(bytes)), start_(start), format_(format),
      address_size_(address_size)
{
}

code_reader indexed_cfi_section::reader() const
{
    return [this](link_address position, size_t size) {
        const u64 offset = position.value - start_;
        return offset < bytes_.size() ? bytes_.substr(static_cast<size_t>(offset), size) : std::string();
    };
}

void indexed_cfi_section::for_each_fde(const std::function<bool(u64, const cfi_header&)>& visit) const
{
    const code_reader read = reader();
    const cfi_source source{read, format_, address_size_};
    for (u64 position = start_;;) {
        const std::optional<cfi_header> header = read_cfi_header(source, position);
        if (!header || header->end <= position)
            return;
        if (header->cie && !visit(position, *header))
            return;
        position = header->end;
    }
}

size_t indexed_cfi_section::count_fdes() const
{
    size_t count = 0;
    for_each_fde([&](u64, const cfi_header&) {
        ++count;
        return true;
    });
    return count;
}

u64 indexed_cfi_section::size_with_index() const
{
    return bytes_.size() + u64{count_fdes()} * sizeof(indexed_fde);
}

void indexed_cfi_section::build_index()
{
    constexpr size_t most_damaged_entries = 1000; // each costs an exception
    const code_reader read = reader();
    size_t damaged = 0;
    index_.reserve(count_fdes());
    for_each_fde([&](u64 position, const cfi_header& header) {
        const std::optional<frame_description> fde = read_fde({read, format_, address_size_}, header);
        if (!fde)
            return ++damaged < most_damaged_entries;
        const bool is_of_discarded_code = fde->start.value == 0;
        if (fde->size != 0 && !is_of_discarded_code)
            index_.push_back({fde->start, position});
        return true;
    });
    std::sort(index_.begin(), index_.end(), [](auto& a, auto& b) { return a.start < b.start; });
}

std::optional<frame_description> indexed_cfi_section::find(link_address address) const
{
    const auto after = std::partition_point(index_.begin(), index_.end(),
                                            [&](const indexed_fde& entry) { return entry.start <= address; });
    if (after == index_.begin())
        return std::nullopt;
    const code_reader read = reader();
    return read_fde_at({read, format_, address_size_}, std::prev(after)->position);
}

} // namespace op
