#include "daemon/track/copied_text.h"

#include "daemon/track/mapped_file.h"

namespace op {
namespace {

constexpr u64 compared_page = 4096; // divides every page size
constexpr u64 largest_page = 65536;
constexpr size_t most_remembered_pages = 16384;

bool maps_a_file(const maps_entry& entry)
{
    return entry.inode != 0 && !entry.name.starts_with("/anon_hugepage");
}

/// None if the file is closed, is not ELF, or does not answer.
load_segments segments_of(const shared_file& file)
{
    if (!file)
        return {};
    const auto read = [file] {
        const std::optional<elf_file> elf = elf_file::read(file->fd());
        return elf ? elf->segments() : load_segments();
    };
    return try_file_call(file->device(), read).value_or(load_segments());
}

} // namespace

void copied_text::add_candidate(const mapping_record& neighbour, const access& process)
{
    const image_pointer image = process.images.image_for(neighbour, std::nullopt);
    if (!image || !image->file)
        return;
    if (image->file->awaits_opening())
        process.images.open_through(*image, process.task, neighbour.start, neighbour.end);
    const load_segments segments = segments_of(image->file->opened());
    // Segments may share a page of the file, so the mapping may be that of more than one.
    const u64 offset = neighbour.offset.value;
    for (const load_segment& segment : segments) {
        const bool may_be_mapped_here =
            offset + largest_page > segment.offset.value && offset < segment.offset.value + segment.size;
        const u64 link_start = segment.address.value + (neighbour.offset - segment.offset);
        if (may_be_mapped_here)
            candidates_.push_back({image, segments, neighbour.start.value - link_start});
    }
}

/// The file's other segments stay mapped beside the copy, so the nearest files on both sides are candidates.
void copied_text::find_candidates(runtime_address address, const access& process)
{
    const std::vector<maps_entry> entries = parse_maps(process.system.task_text(process.task, "maps"));
    const auto after = std::partition_point(entries.begin(), entries.end(),
                                            [&](const maps_entry& entry) { return entry.start <= address; });
    const auto below = std::find_if(std::reverse_iterator(after), entries.rend(), maps_a_file);
    const auto above = std::find_if(after, entries.end(), maps_a_file);
    if (below != entries.rend())
        add_candidate(as_mapping_record(*below, process.pid, process.task), process);
    if (above != entries.end())
        add_candidate(as_mapping_record(*above, process.pid, process.task), process);
}

/// The place of the start of the address's page.
code_place copied_text::compare_page(runtime_address address, const access& process) const
{
    const u64 page = address.value / compared_page * compared_page;
    code_place original;
    for (const candidate& one : candidates_) {
        for (const load_segment& segment : one.segments) {
            const u64 start = segment.address.value + one.bias;
            if (!segment.executable || address.value - start >= segment.size)
                continue;
            const u64 from = std::max(page, start), to = std::min(page + compared_page, start + segment.size);
            const auto size = static_cast<size_t>(to - from);
            const std::string running = process.system.memory(process.task, runtime_address(from), size);
            const shared_file& file = one.image->file->opened();
            if (!file)
                process.images.open_through(*one.image, process.task, {}, {});
            const u64 offset = segment.offset.value + (from - start);
            if (!running.empty() && file && read_program_file(file, offset, size) == running)
                original = {one.image.get(), segment.offset + (page - start)};
        }
    }
    return original;
}

code_place copied_text::find_original(runtime_address address, const access& process)
{
    if (!has_searched_)
        find_candidates(address, process);
    has_searched_ = true;
    if (candidates_.empty())
        return {};
    if (pages_.size() >= most_remembered_pages)
        pages_.clear();
    const u64 in_page = address.value % compared_page;
    const auto [verdict, is_new] = pages_.try_emplace(address.value - in_page);
    if (is_new)
        verdict->second = compare_page(address, process);
    return {verdict->second.image, verdict->second.where.as_offset() + in_page};
}

} // namespace op
