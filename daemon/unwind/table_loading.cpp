#include "daemon/unwind/table_loading.h"

#include "daemon/system/program_root.h"
#include "libutil++/elf/compressed_section.h"
#include "libutil++/elf/debug_file.h"
#include "libutil++/elf/plt_search.h"
#include "libutil++/symbols/go_search.h"

namespace op {
namespace {

/// Linkers write a handful of each. Any further ones are ignored.
constexpr size_t most_unwound_segments = 64;
constexpr size_t most_plt_sections = 16;
/// Checking a debug file may take a checksum of all of it.
constexpr u64 largest_debug_file = 256 << 20;

u8 address_size_of(const elf_file& elf)
{
    return elf.is_64_bit() ? sizeof(u64) : sizeof(u32);
}

/// They are cut to the file's size, so that no file calls are spent beyond its end.
load_segments segments_within(const elf_file& elf, u64 file_size)
{
    load_segments kept;
    for (load_segment segment : elf.segments()) {
        if (segment.offset.value >= file_size || kept.size() == most_unwound_segments)
            continue;
        segment.size = std::min(segment.size, file_size - segment.offset.value);
        kept.push_back(segment);
    }
    return kept;
}

bool fails_to_be_read(const program_file& file)
{
    return file.status().st_size != 0 && read_at(file.fd(), 0, 1).empty();
}

/// `check` says whether the section may be used. It is called once there is memory for it, since it may be
/// slow.
loaded_cfi load_cfi_section(const elf_file& elf, const elf_section& section, cfi_format format,
                            const memory_loan::ledger& lent, const std::function<bool()>& check = {})
{
    using enum memory_loan::answer;
    const u64 stored_size = section.header.sh_size;
    const u64 size = std::max(stored_size, expanded_size(elf, section));
    if (size > memory_loan::largest)
        return {.memory = too_large};
    memory_loan loan(lent);
    if (const auto answer = loan.resize(section.is_compressed() ? size + stored_size : size);
        answer != granted)
        return {.memory = answer};
    if (check && !check())
        return {};

    std::string bytes = expanded_contents(elf, section, size);
    if (bytes.empty())
        return {};
    const u64 start = format == cfi_format::eh_frame ? section.header.sh_addr : 0;
    auto loaded = std::make_unique<indexed_cfi_section>(std::move(bytes), start, format, address_size_of(elf),
                                                        std::move(loan));
    if (const auto answer = loaded->loan().resize(loaded->size_with_index()); answer != granted)
        return {.memory = answer};
    loaded->build_index();
    return {.section = std::move(loaded)};
}

/// Whether the search for a .debug_frame ends with this.
bool is_found_or_refused(const loaded_cfi& loaded)
{
    return loaded.section || loaded.memory != memory_loan::answer::granted;
}

/// What is known of the binary is read beforehand, since the call has moved to the debug file's device.
loaded_cfi load_from_debug_file(const program_file& file, const debug_file_check& is_right,
                                const memory_loan::ledger& lent)
{
    const std::optional<elf_file> debug = elf_file::read(file.fd());
    if (!debug || !debug->has_contents(".debug_frame") || !is_right.fits_headers(*debug))
        return {};
    if (is_right.needs_checksum(file.fd()) && size_of(file.fd()) > largest_debug_file)
        return {.memory = memory_loan::answer::too_large};
    return load_cfi_section(*debug, *debug->section(".debug_frame"), cfi_format::debug_frame, lent,
                            [&] { return is_right.fits_checksum(file.fd()); });
}

bool may_open_later(int cause)
{
    return cause == ETIMEDOUT || cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == EIO;
}

} // namespace

bool image_layout::is_plt(link_address address) const
{
    return std::any_of(plts.begin(), plts.end(),
                       [&](code_range plt) { return address - plt.start < plt.size; });
}

std::optional<image_layout> load_image_layout(const program_file& image)
{
    const std::optional<elf_file> elf = elf_file::read(image.fd(), image.part());
    if (!elf && fails_to_be_read(image))
        return std::nullopt;
    image_layout layout;
    if (elf && !elf->big_endian())
        layout.architecture = rules_for(architecture_of_elf_machine(elf->header().e_machine));
    if (!elf || !layout.architecture)
        return layout;

    layout.segments = segments_within(*elf, image.size());
    layout.address_size = address_size_of(*elf);
    layout.entry_point = link_address(layout.architecture->cpu.without_thumb_bit(elf->header().e_entry));
    layout.has_eh_frame_section = elf->has_contents(".eh_frame");
    for (const elf_section& section : elf->sections())
        if (section.is_code() && section.is_plt() && layout.plts.size() < most_plt_sections)
            layout.plts.push_back({link_address(section.header.sh_addr), section.header.sh_size});
    if (!elf->has_section_headers())
        for (const plt_range& plt : search_for_plt(*elf))
            layout.plts.push_back({plt.start, plt.size});
    layout.go = find_go_table(*elf);
    for (const Elf64_Phdr& header : elf->program_headers()) {
        const link_address start(header.p_vaddr);
        if (header.p_type == layout.architecture->index_segment_type)
            layout.own_index = {start, header.p_filesz};
        else if (header.p_type == PT_GNU_EH_FRAME && header.p_filesz >= linked_fde_index::header_size)
            layout.eh_frame_index = linked_fde_index::decode(
                start, elf->bytes_at(header.p_offset, linked_fde_index::header_size));
    }
    return layout;
}

std::optional<loaded_cfi> load_eh_frame(const program_file& image, const memory_loan::ledger& lent)
{
    const std::optional<elf_file> elf = elf_file::read(image.fd(), image.part());
    if (!elf)
        return std::nullopt;
    const elf_section* section = elf->section(".eh_frame");
    return section ? load_cfi_section(*elf, *section, cfi_format::eh_frame, lent) : loaded_cfi();
}

std::optional<loaded_cfi> load_debug_frame(const program_file& image, const std::string& path,
                                           const memory_loan::ledger& lent)
{
    const std::optional<elf_file> elf = elf_file::read(image.fd(), image.part());
    if (!elf)
        return std::nullopt;
    if (const elf_section* own = elf->section(".debug_frame"))
        if (loaded_cfi loaded = load_cfi_section(*elf, *own, cfi_format::debug_frame, lent);
            is_found_or_refused(loaded))
            return loaded;

    const debug_file_check is_right(*elf);
    bool has_seen_all = true;
    for (const std::string& candidate : debug_file_candidates(*elf, {path}, {""})) {
        const opened_file opened = program_root().open(candidate);
        if (!opened.file) {
            has_seen_all = has_seen_all && !may_open_later(opened.cause);
            continue;
        }
        if (loaded_cfi loaded = load_from_debug_file(*opened.file, is_right, lent);
            is_found_or_refused(loaded))
            return loaded;
    }
    return has_seen_all ? std::optional(loaded_cfi()) : std::nullopt;
}

} // namespace op
