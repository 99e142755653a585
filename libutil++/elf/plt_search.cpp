#include "libutil++/elf/plt_search.h"

#include "libutil++/arch/architecture.h"
#include "libutil++/elf/dynamic_section.h"

namespace op {
namespace {

constexpr size_t most_plt_slots = 1 << 18;
constexpr size_t most_plt_ranges = 16;
constexpr u64 most_code_searched_for_plt = 256 << 20;
constexpr u64 plt_search_step = 64 << 10;
constexpr u64 longest_plt_stub = 32;
/// x86's stubs are found only at multiples of this. On other CPUs, linkers may pad stubs up to it.
constexpr u64 plt_stub_alignment = 16;

/// Sorted.
std::vector<u64> slots_of_plt(const dynamic_section& dynamic)
{
    std::vector<u64> slots;
    dynamic.for_each(dynamic.plt_relocations(), [&](const dynamic_relocation& entry) {
        if (slots.size() < most_plt_slots)
            slots.push_back(entry.place.value);
    });
    std::ranges::sort(slots);
    return slots;
}

/// Stubs come in ascending order, and may come twice.
void add_to_plt_ranges(std::vector<plt_range>& ranges, const plt_stub& stub)
{
    const link_address start(stub.start);
    plt_range* last = ranges.empty() ? nullptr : &ranges.back();
    const bool extends_last = last && start - last->start < last->size + plt_stub_alignment;
    if (extends_last)
        last->size = std::max(last->size, start - last->start + stub.size);
    else if (ranges.size() < most_plt_ranges)
        ranges.push_back({start, stub.size});
}

} // namespace

std::vector<plt_range> search_for_plt(const elf_file& elf)
{
    const auto decode = architecture_of_elf_machine(elf.header().e_machine).decode_plt;
    const dynamic_section dynamic(elf);
    const std::vector<u64> slots = slots_of_plt(dynamic);
    if (!decode || slots.empty())
        return {};

    std::vector<plt_range> ranges;
    u64 searched = 0;
    for (const load_segment& segment : elf.segments()) {
        const u64 padding = -segment.address.value % plt_stub_alignment;
        for (u64 done = padding; segment.executable && done < segment.size; done += plt_search_step) {
            searched += plt_search_step;
            if (searched > most_code_searched_for_plt)
                return ranges;
            const link_address start = segment.address + done;
            const std::string code = loaded_bytes(elf, {segment}, start, plt_search_step + longest_plt_stub);
            const plt_section piece{.code = code,
                                    .address = start.value,
                                    .got_address = dynamic.value(DT_PLTGOT),
                                    .is_64_bit = elf.is_64_bit()};
            for (const plt_stub& stub : decode(piece))
                if (stub.got_slot && std::ranges::binary_search(slots, *stub.got_slot))
                    add_to_plt_ranges(ranges, stub);
        }
    }
    return ranges;
}

} // namespace op
