// Sessions store these hashes. Any change to how they are computed, even to the size of the pieces, would
// make the binaries of older sessions look like other builds.
#include "libutil++/elf/fingerprint.h"

#include "libutil++/base/hash.h"
#include "libutil++/elf/cache_key.h"
#include "libutil++/elf/elf_headers.h"
#include "libutil++/os/cache.h"
#include "libutil++/os/file.h"

#include <unistd.h>

namespace op {
namespace {

constexpr u64 most_hashed_bytes = 256 << 20;
constexpr u64 most_hashed_symtab_bytes = 64 << 20;
constexpr size_t hashed_piece_size = 65536;

/// 0 is reserved for a part that the file lacks.
u64 nonzero_hash(u64 hash)
{
    return hash | 1;
}

u64 hash_file_range(int fd, byte_range part, u64 offset, u64 size, u64 seed)
{
    size = std::min(size, part.size - std::min(offset, part.size));
    u64 hash = seed;
    std::string piece(hashed_piece_size, '\0');
    for (u64 done = 0; done < size; done += hashed_piece_size) {
        const auto wanted = static_cast<size_t>(std::min<u64>(hashed_piece_size, size - done));
        const ssize_t got = pread(fd, piece.data(), wanted, static_cast<off_t>(part.start + offset + done));
        if (got <= 0)
            break;
        hash = hash_bytes({piece.data(), static_cast<size_t>(got)}, hash);
    }
    return hash;
}

/// strip rewrites the ELF header, and may rewrite the program headers that follow it.
u64 end_of_rewritten_headers(const Elf64_Ehdr& header)
{
    u64 end = header.e_ehsize;
    if (header.e_phoff == end)
        end += u64{header.e_phnum} * header.e_phentsize;
    return end;
}

u64 hash_loaded_bytes(int fd, const elf_file& elf, const load_segments& segments)
{
    const u64 headers_end = end_of_rewritten_headers(elf.header());
    u64 hash = 0;
    u64 budget = most_hashed_bytes;
    for (const load_segment& segment : segments) {
        u64 skipped = 0;
        if (segment.offset.value < headers_end)
            skipped = std::min(segment.size, headers_end - segment.offset.value);
        const u64 size = std::min(segment.size - skipped, budget);
        hash = hash_file_range(fd, elf.part(), segment.offset.value + skipped, size,
                               hash + segment.address.value);
        budget -= size;
    }
    return nonzero_hash(hash);
}

/// Reads names from a string table through a small window, since the table may take megabytes.
class string_table_window {
public:
    string_table_window(int fd, byte_range part, u64 table_offset)
        : fd_(fd), part_(part), table_offset_(table_offset)
    {
    }

    /// Cut to `longest_name`. Valid until the next call.
    std::string_view name_at(u64 offset)
    {
        const bool is_in_window = offset >= start_ && offset + longest_name <= start_ + window_.size();
        if (!is_in_window) {
            window_ = read_at(fd_, part_, table_offset_ + offset, window_size);
            window_.resize(window_size);
            start_ = offset;
        }
        const auto position = static_cast<size_t>(offset - start_);
        return byte_reader(std::string_view(window_).substr(position, longest_name)).c_string();
    }

private:
    static constexpr size_t longest_name = 1024;
    static constexpr size_t window_size = 8192;

    int fd_;
    byte_range part_;
    u64 table_offset_;
    std::string window_;
    u64 start_ = 0; ///< the window's offset in the table
};

bool is_named_code_symbol(const Elf64_Sym& entry, const elf_file& elf)
{
    const bool is_in_code =
        entry.st_shndx < elf.sections().size() && elf.sections()[entry.st_shndx].is_code();
    return is_in_code && ELF64_ST_TYPE(entry.st_info) != STT_SECTION && entry.st_name != 0;
}

/// The sum of a hash for each function, since `strip -g` drops other symbols and reorders the rest.
u64 hash_function_names(int fd, const elf_file& elf)
{
    const elf_section* symtab = elf.section_of_type(SHT_SYMTAB);
    if (!symtab || symtab->header.sh_link >= elf.sections().size())
        return 0;
    string_table_window names(fd, elf.part(), elf.sections()[symtab->header.sh_link].header.sh_offset);

    constexpr u64 entries_per_piece = 2048;
    const size_t entry_size = symbol_entry_size(elf.header());
    const u64 piece_size = entries_per_piece * entry_size;
    const u64 symtab_size = std::min(symtab->header.sh_size, most_hashed_symtab_bytes);
    u64 sum = 0;
    for (u64 done = 0; done < symtab_size; done += piece_size) {
        const auto wanted = static_cast<size_t>(std::min(piece_size, symtab_size - done));
        const std::string piece = read_at(fd, elf.part(), symtab->header.sh_offset + done, wanted);
        byte_reader in(piece);
        while (in.left() >= entry_size) {
            const Elf64_Sym entry = decode_symbol(elf.header(), in.take(entry_size));
            if (is_named_code_symbol(entry, elf))
                sum += hash_bytes(names.name_at(entry.st_name), entry.st_value);
        }
    }
    return nonzero_hash(sum);
}

u64 hash_line_programs(int fd, const elf_file& elf)
{
    const elf_section* debug_line = elf.section(".debug_line");
    if (!debug_line)
        return 0;
    const u64 size = std::min(debug_line->header.sh_size, most_hashed_bytes);
    return nonzero_hash(hash_file_range(fd, elf.part(), debug_line->header.sh_offset, size, 0));
}

/// Nothing for a file that is quick to hash.
std::optional<std::string> fingerprint_key_of(int fd, const elf_file& elf)
{
    constexpr u64 smallest_cached_file = 256 << 10;
    const auto key = size_of(fd) >= smallest_cached_file ? cache_key_of(fd, elf) : std::nullopt;
    return key ? std::optional("fingerprint " + *key) : std::nullopt;
}

bool hashes_agree_or_one_is_stripped(u64 ours, u64 theirs)
{
    return ours == theirs || ours == 0 || theirs == 0;
}

} // namespace

bool fingerprint::same_build(const fingerprint& other) const
{
    if (build_id != other.build_id || code != other.code)
        return false;
    return hashes_agree_or_one_is_stripped(names, other.names) &&
           hashes_agree_or_one_is_stripped(lines, other.lines);
}

fingerprint take_fingerprint(int fd, const elf_file& elf)
{
    const std::optional<std::string> key = fingerprint_key_of(fd, elf);
    if (const std::optional<std::string> stored = key ? load_cached(*key) : std::nullopt) {
        byte_reader in(*stored);
        return {.build_id = elf.build_id(), .code = in.get<u64>(), .names = in.get<u64>()};
    }
    errno = 0; // a read that fails only ends the hashing, and may work next time
    fingerprint result = take_fingerprint(fd, elf, elf.segments());
    const bool was_all_read = errno == 0;
    if (key && was_all_read)
        store_cached(*key, byte_writer().put(result.code).put(result.names).data);
    return result;
}

fingerprint take_fingerprint(int fd, const elf_file& elf, const load_segments& segments)
{
    fingerprint result{.build_id = elf.build_id(),
                       .code = hash_loaded_bytes(fd, elf, segments),
                       .names = hash_function_names(fd, elf)};
    if (!result.has_strong_id())
        result.lines = hash_line_programs(fd, elf);
    return result;
}

} // namespace op
