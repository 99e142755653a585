#include "libutil++/elf/fingerprint.h"

#include "libutil++/base/bytes.h"
#include "libutil++/base/hash.h"
#include "libutil++/os/file.h"

#include <unistd.h>

namespace op {
namespace {

constexpr u64 most_hashed_bytes = 256 << 20;
constexpr size_t hash_piece = 65536;

u64 hash_range(int fd, u64 offset, u64 size, u64 hash)
{
    std::string piece(hash_piece, '\0');
    for (u64 done = 0; done < size; done += hash_piece) {
        const auto wanted = static_cast<size_t>(std::min<u64>(hash_piece, size - done));
        const ssize_t got = pread(fd, piece.data(), wanted, static_cast<off_t>(offset + done));
        if (got <= 0)
            break;
        hash = hash_bytes({piece.data(), static_cast<size_t>(got)}, hash);
    }
    return hash;
}

u64 hash_loaded_bytes(int fd, const elf_file& elf)
{
    // strip rewrites the ELF header, and may rewrite the program headers behind it.
    const GElf_Ehdr& header = elf.header();
    const u64 headers_end =
        header.e_ehsize + (header.e_phoff == header.e_ehsize ? u64{header.e_phnum} * header.e_phentsize : 0);
    u64 hash = 0;
    u64 budget = most_hashed_bytes;
    for (const load_segment& segment : elf.segments()) {
        const u64 skip = segment.offset.value < headers_end
                             ? std::min(segment.size, headers_end - segment.offset.value)
                             : 0;
        const u64 size = std::min(segment.size - skip, budget);
        hash = hash_range(fd, segment.offset.value + skip, size, hash + segment.address.value);
        budget -= size;
    }
    return hash | 1;
}

/// A sum, since `strip -g` drops other symbols and reorders the rest.
u64 hash_function_names(int fd, const elf_file& elf)
{
    const elf_section* table = elf.section_of_type(SHT_SYMTAB);
    if (!table || table->header.sh_link >= elf.sections().size())
        return 0;
    const GElf_Shdr& names = elf.sections()[table->header.sh_link].header;
    const size_t entry_size = elf.is_64_bit() ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    const u64 table_size = std::min(table->header.sh_size, most_hashed_bytes / 4);
    constexpr size_t longest_name = 1024;
    std::string window;
    u64 window_start = 0;
    u64 sum = 0;
    for (u64 done = 0; done < table_size; done += 2048 * entry_size) {
        const std::string piece =
            read_at(fd, table->header.sh_offset + done,
                    static_cast<size_t>(std::min<u64>(2048 * entry_size, table_size - done)));
        for (byte_reader in(piece, elf.big_endian() ? std::endian::big : std::endian::little);
             in.left() >= entry_size;) {
            byte_reader entry = in.part(entry_size);
            const u64 name = entry.get<u32>();
            const u64 short_value = elf.is_64_bit() ? 0 : entry.part(8).get<u32>();
            const u8 info = entry.get<u8>();
            const u16 section = entry.skip(1).get<u16>();
            if (section >= elf.sections().size() || !elf.sections()[section].is_code() ||
                GELF_ST_TYPE(info) == STT_SECTION || name == 0)
                continue;
            if (name < window_start || name + longest_name > window_start + window.size()) {
                window = read_at(fd, names.sh_offset + name, 8192);
                window.resize(8192);
                window_start = name;
            }
            const std::string_view text =
                std::string_view(window).substr(static_cast<size_t>(name - window_start), longest_name);
            sum += hash_bytes(byte_reader(text).c_string(), elf.is_64_bit() ? entry.get<u64>() : short_value);
        }
    }
    return sum | 1;
}

} // namespace

bool fingerprint::same_build(const fingerprint& other) const
{
    const auto agree = [](u64 a, u64 b) { return a == b || a == 0 || b == 0; };
    return build_id == other.build_id && code == other.code && agree(names, other.names) &&
           agree(lines, other.lines);
}

fingerprint take_fingerprint(int fd, const elf_file& elf)
{
    fingerprint print{elf.build_id(), hash_loaded_bytes(fd, elf), hash_function_names(fd, elf)};
    if (const elf_section* lines = elf.section(".debug_line"); lines && !print.has_strong_id())
        print.lines =
            hash_range(fd, lines->header.sh_offset, std::min(lines->header.sh_size, most_hashed_bytes), 0) |
            1;
    return print;
}

} // namespace op
