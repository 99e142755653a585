#include "libutil++/elf/compressed_section.h"

#include "libutil++/base/error.h"
#include "libutil++/base/zstd.h"

#include <zlib.h>

namespace op {

bool is_zstd_section(const elf_section& section)
{
    constexpr u32 zstd_type = 2; // ELFCOMPRESS_ZSTD, which older headers lack
    GElf_Chdr header{};
    return (section.header.sh_flags & SHF_COMPRESSED) != 0 && gelf_getchdr(section.handle, &header) &&
           header.ch_type == zstd_type;
}

std::string expanded_contents(const elf_file& elf, const elf_section& section, u64 limit)
{
    if (section.header.sh_size > limit)
        return {};
    std::string_view stored = elf.contents(section);
    if ((section.header.sh_flags & SHF_COMPRESSED) == 0)
        return std::string(stored);
    GElf_Chdr header{};
    const size_t header_size = elf.is_64_bit() ? sizeof(Elf64_Chdr) : sizeof(Elf32_Chdr);
    if (stored.size() < header_size || !gelf_getchdr(section.handle, &header) || header.ch_size > limit)
        return {};
    stored.remove_prefix(header_size);
    try {
        if (is_zstd_section(section))
            return zstd_expand(stored, static_cast<size_t>(header.ch_size));
    } catch (const error&) {
        return {};
    }
    std::string bytes(static_cast<size_t>(header.ch_size), '\0');
    uLongf size = bytes.size();
    const bool done = uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size,
                                 reinterpret_cast<const Bytef*>(stored.data()), stored.size()) == Z_OK;
    return done ? bytes : std::string();
}

} // namespace op
