#include "libutil++/elf/debug_file.h"

#include "libutil++/base/bytes.h"

#include <zlib.h>

namespace op {
namespace {

constexpr u64 largest_checksummed_file = u64{2} << 30;

std::string_view debug_link_bytes(const elf_file& binary)
{
    const elf_section* link = binary.section(".gnu_debuglink");
    return link && link->header.sh_size >= 8 && link->header.sh_size < 4096 ? binary.contents(*link)
                                                                            : std::string_view();
}

bool debug_link_checksum_holds(const elf_file& binary, int fd)
{
    const std::string_view link = debug_link_bytes(binary);
    if (link.empty() || size_of(fd) > largest_checksummed_file)
        return false;
    uLong sum = 0;
    u64 offset = 0;
    for (std::string piece; !(piece = read_at(fd, offset, 65536)).empty(); offset += piece.size())
        sum = crc32(sum, reinterpret_cast<const Bytef*>(piece.data()), static_cast<uInt>(piece.size()));
    return byte_reader(link.substr(link.size() - 4),
                       binary.big_endian() ? std::endian::big : std::endian::little)
               .get<u32>() == sum;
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

strings debug_file_candidates(const elf_file& binary, const strings& paths, const strings& roots)
{
    strings candidates;
    if (const std::string id = binary.build_id(); id.size() >= 2)
        for (const std::string& root : roots)
            candidates.push_back(strf("{}/usr/lib/debug{}", root, build_id_path(id)));
    const std::string link = debug_link_name(binary);
    for (const std::string& path : paths) {
        const std::string place = path.find('/') == std::string::npos ? "." : folder_of(path);
        const std::string name = link.empty() ? strf("{}.debug", base_name(path)) : link;
        candidates.push_back(strf("{}/{}", place, name));
        candidates.push_back(strf("{}/.debug/{}", place, name));
        for (const std::string& root : roots)
            candidates.push_back(strf("{}/usr/lib/debug{}/{}", root, place, name));
    }
    return candidates;
}

bool is_debug_file_of(const elf_file& binary, int fd)
{
    const auto debug = elf_file::read(fd);
    const std::string id = binary.build_id();
    if (!debug || debug->build_id() != id)
        return false;
    for (const elf_section& section : binary.sections()) {
        const elf_section* twin = section.is_code() ? debug->section(section.name) : &section;
        if (!twin || twin->header.sh_addr != section.header.sh_addr ||
            twin->header.sh_size != section.header.sh_size)
            return false;
    }
    // Distributions rewrite debug files after linking them (dwz), so a stale checksum beside a long build-id
    // proves nothing in their folder. Anywhere else the build-id may be one that several builds share.
    const bool is_packaged =
        link_target(strf("/proc/self/fd/{}", fd)).find("/.build-id/") != std::string::npos;
    if (id.size() >= 8 && (is_packaged || debug_link_bytes(binary).empty()))
        return true;
    return debug_link_checksum_holds(binary, fd);
}

} // namespace op
