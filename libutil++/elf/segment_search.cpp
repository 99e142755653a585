#include "libutil++/elf/segment_search.h"

namespace op {

bool segment_search::find_in(const Elf64_Phdr& segment, std::string_view wanted, const visitor& visit)
{
    constexpr u64 step = 64 << 10, most_bytes_read = 512 << 20;
    for (u64 done = 0; done < segment.p_filesz && bytes_read_ < most_bytes_read; done += step) {
        bytes_read_ += step;
        const u64 size = std::min(step + wanted.size() - 1, segment.p_filesz - done);
        const std::string piece = elf_.bytes_at(segment.p_offset + done, size);
        for (size_t at = piece.find(wanted); at != std::string::npos; at = piece.find(wanted, at + 1))
            if (visit(link_address(segment.p_vaddr + done + at)))
                return true;
    }
    return false;
}

bool segment_search::find(std::string_view wanted, among where, const visitor& visit)
{
    const std::vector<Elf64_Phdr> segments = elf_.program_headers();
    for (const bool wants_code : {false, true}) {
        for (const Elf64_Phdr& segment : segments) {
            const bool is_code = (segment.p_flags & PF_X) != 0;
            const bool is_wanted = where == among::all_segments || (segment.p_flags & PF_W) != 0;
            if (segment.p_type == PT_LOAD && is_code == wants_code && is_wanted &&
                find_in(segment, wanted, visit))
                return true;
        }
    }
    return false;
}

} // namespace op
