#include "libutil++/elf/compressed_section.h"

#include "libutil++/base/error.h"
#include "libutil++/base/zstd.h"
#include "libutil++/elf/elf_headers.h"

#include <zlib.h>

namespace op {
namespace {

constexpr u32 elfcompress_zstd = 2; // older headers lack ELFCOMPRESS_ZSTD

/// Nothing if the section is not compressed, or is damaged.
std::optional<Elf64_Chdr> compression_header_of(const elf_file& elf, const elf_section& section)
{
    const size_t size = compression_header_size(elf.header());
    if (!section.is_compressed() || section.header.sh_size < size)
        return std::nullopt;
    const std::string bytes = elf.bytes_at(section.header.sh_offset, size);
    if (bytes.empty())
        return std::nullopt;
    return decode_compression_header(elf.header(), bytes);
}

std::string zstd_expand_or_empty(std::string_view compressed, size_t size)
{
    try {
        return zstd_expand(compressed, size);
    } catch (const error&) {
        return {};
    }
}

std::string zlib_expand_or_empty(std::string_view compressed, size_t size)
{
    std::string bytes(size, '\0');
    uLongf room = size;
    const int result = uncompress(reinterpret_cast<Bytef*>(bytes.data()), &room,
                                  reinterpret_cast<const Bytef*>(compressed.data()), compressed.size());
    if (result != Z_OK)
        return {};
    return bytes;
}

} // namespace

bool is_zstd_section(const elf_file& elf, const elf_section& section)
{
    const auto header = compression_header_of(elf, section);
    return header && header->ch_type == elfcompress_zstd;
}

u64 expanded_size(const elf_file& elf, const elf_section& section)
{
    const auto header = compression_header_of(elf, section);
    return header ? header->ch_size : section.header.sh_size;
}

std::string expanded_contents(const elf_file& elf, const elf_section& section, u64 limit)
{
    const Elf64_Shdr& stored = section.header;
    if (stored.sh_size > limit || stored.sh_type == SHT_NOBITS)
        return {};
    if (!section.is_compressed())
        return elf.bytes_at(stored.sh_offset, stored.sh_size);

    const auto header = compression_header_of(elf, section);
    if (!header || header->ch_size > limit)
        return {};
    const size_t header_size = compression_header_size(elf.header());
    const std::string compressed = elf.bytes_at(stored.sh_offset + header_size, stored.sh_size - header_size);
    const auto size = static_cast<size_t>(header->ch_size);
    return header->ch_type == elfcompress_zstd ? zstd_expand_or_empty(compressed, size)
                                               : zlib_expand_or_empty(compressed, size);
}

} // namespace op
