#include "libutil++/elf/debug_file.h"

#include "libutil++/elf/elf_bytes.h"
#include "libutil++/elf/fingerprint.h"

#include <map>

#include <zlib.h>

namespace op {
namespace {

constexpr u64 largest_checksummed_file = u64{2} << 30;

/// .gnu_debuglink holds a file name, padding to a multiple of four bytes, and that file's CRC-32.
/// Empty if the section is missing or has an impossible size.
std::string_view debug_link_bytes(const elf_file& binary)
{
    constexpr u64 smallest_size = 8;
    constexpr u64 size_limit = 4096;
    const elf_section* link = binary.section(".gnu_debuglink");
    if (!link || link->header.sh_size < smallest_size || link->header.sh_size >= size_limit)
        return {};
    return binary.contents(*link);
}

u32 crc32_of_file(int fd, u64 size)
{
    constexpr size_t piece_size = 64 << 10;
    uLong crc = 0;
    for (u64 offset = 0; offset < size; offset += piece_size) {
        const std::string piece = read_at(fd, offset, piece_size);
        crc = crc32(crc, reinterpret_cast<const Bytef*>(piece.data()), static_cast<uInt>(piece.size()));
    }
    return static_cast<u32>(crc);
}

bool has_same_code_layout(const elf_file& binary, const elf_file& debug)
{
    std::map<std::string_view, const Elf64_Shdr*> by_name;
    for (const elf_section& section : debug.sections())
        by_name.try_emplace(section.name, &section.header);
    for (const elf_section& section : binary.sections()) {
        if (!section.is_code())
            continue;
        const auto found = by_name.find(section.name);
        if (found == by_name.end())
            return false;
        const Elf64_Shdr& counterpart = *found->second;
        if (counterpart.sh_addr != section.header.sh_addr || counterpart.sh_size != section.header.sh_size)
            return false;
    }
    return true;
}

bool lies_in_build_id_folder(int fd)
{
    return link_target(strf("/proc/self/fd/{}", fd)).find("/.build-id/") != std::string::npos;
}

} // namespace

std::string build_id_path(std::string_view build_id, std::string_view ending)
{
    return strf("/.build-id/{}/{}{}", to_hex(build_id.substr(0, 1)), to_hex(build_id.substr(1)), ending);
}

std::string debug_link_name(const elf_file& binary)
{
    const std::string_view name = byte_reader(debug_link_bytes(binary)).c_string();
    return name.find('/') == std::string_view::npos ? std::string(name) : std::string();
}

std::string bolt_note_of(const elf_file& elf)
{
    constexpr u64 most_bytes = 65536;
    const elf_section* note = elf.section(".note.bolt_info");
    return note ? elf.bytes_at(note->header.sh_offset, std::min(note->header.sh_size, most_bytes)) : "";
}

strings debug_file_candidates(const elf_file& binary, const strings& paths, const strings& roots)
{
    strings candidates;
    const std::string build_id = binary.build_id();
    const bool has_build_id_path = build_id.size() >= 2; // one byte names the folder, the rest the file
    if (has_build_id_path)
        for (const std::string& root : roots)
            candidates.push_back(strf("{}/usr/lib/debug{}", root, build_id_path(build_id)));
    const std::string link = debug_link_name(binary);
    for (const std::string& path : paths) {
        const std::string folder = path.find('/') == std::string::npos ? "." : folder_of(path);
        const std::string name = link.empty() ? strf("{}.debug", base_name(path)) : link;
        candidates.push_back(strf("{}/{}", folder, name));
        candidates.push_back(strf("{}/.debug/{}", folder, name));
        if (!folder.starts_with('/')) // such as the vDSO's
            continue;
        for (const std::string& root : roots)
            candidates.push_back(strf("{}/usr/lib/debug{}/{}", root, folder, name));
    }
    return candidates;
}

bool is_debug_file_of(const elf_file& binary, int fd)
{
    const debug_file_check check(binary);
    const auto debug = elf_file::read(fd);
    return debug && check.fits_headers(*debug) && check.fits_checksum(fd);
}

debug_file_check::debug_file_check(const elf_file& binary)
    : binary_(binary), build_id_(binary.build_id()), bolt_note_(bolt_note_of(binary))
{
    if (const std::string_view link = debug_link_bytes(binary); !link.empty())
        crc_ = elf_byte_reader(binary, link.substr(link.size() - sizeof(u32))).get<u32>();
}

bool debug_file_check::fits_headers(const elf_file& debug) const
{
    // BOLT keeps the debuglink, can keep the sections' sizes, and gives all its results one build-id.
    const bool is_stale = !bolt_note_.empty() && bolt_note_of(debug) != bolt_note_;
    return debug.build_id() == build_id_ && !is_stale && has_same_code_layout(binary_, debug);
}

bool debug_file_check::needs_checksum(int fd) const
{
    // Distributions rewrite their debug files with dwz after the CRC was taken, so in a .build-id folder a
    // wrong CRC proves nothing. Elsewhere it is checked, since several builds may share a fixed build-id.
    const bool is_crc_usable = crc_ && !lies_in_build_id_folder(fd);
    const bool has_strong_id = build_id_.size() >= fingerprint::shortest_strong_id;
    return is_crc_usable || !has_strong_id;
}

bool debug_file_check::fits_checksum(int fd) const
{
    if (!needs_checksum(fd))
        return true;
    const u64 size = size_of(fd);
    return crc_ && size <= largest_checksummed_file && crc32_of_file(fd, size) == *crc_;
}

} // namespace op
