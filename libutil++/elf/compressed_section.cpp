#include "libutil++/elf/compressed_section.h"

#include "libutil++/base/error.h"
#include "libutil++/base/zstd.h"

#include <zlib.h>

namespace op {
namespace {

bool is_compressed_section(const elf_section& section)
{
    return (section.header.sh_flags & SHF_COMPRESSED) != 0;
}

/// Nothing if the section is not compressed, or is damaged.
std::optional<GElf_Chdr> compression_header_of(const elf_section& section)
{
    if (!is_compressed_section(section))
        return std::nullopt;
    GElf_Chdr header{};
    if (!gelf_getchdr(section.handle, &header))
        return std::nullopt;
    return header;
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

bool is_zstd_section(const elf_section& section)
{
    constexpr u32 elfcompress_zstd = 2; // older headers lack ELFCOMPRESS_ZSTD
    const auto header = compression_header_of(section);
    return header && header->ch_type == elfcompress_zstd;
}

std::string expanded_contents(const elf_file& elf, const elf_section& section, u64 limit)
{
    if (section.header.sh_size > limit)
        return {};
    const std::string_view stored = elf.contents(section);
    if (!is_compressed_section(section))
        return std::string(stored);

    const size_t header_size = elf.is_64_bit() ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
    if (stored.size() < header_size)
        return {};
    const auto header = compression_header_of(section);
    if (!header || header->ch_size > limit)
        return {};
    const std::string_view compressed = stored.substr(header_size);
    const auto size = static_cast<size_t>(header->ch_size);
    return is_zstd_section(section) ? zstd_expand_or_empty(compressed, size)
                                    : zlib_expand_or_empty(compressed, size);
}

} // namespace op
