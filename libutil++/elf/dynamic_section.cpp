#include "libutil++/elf/dynamic_section.h"

#include "libutil++/elf/elf_bytes.h"

namespace op {
namespace {

// Limits on what a damaged or hostile file can make us read.
constexpr u64 largest_dynamic_section = 64 << 10;
constexpr u64 largest_relocation_table = 128 << 20;
constexpr u64 most_hash_buckets = 4 << 20;
constexpr u64 longest_hash_chain = 4096;

u64 take_elf_word(byte_reader& in, const elf_file& elf)
{
    return elf.is_64_bit() ? in.get<u64>() : in.get<u32>();
}

} // namespace

std::string loaded_bytes(const elf_file& elf, const load_segments& segments, link_address address, u64 size)
{
    for (const load_segment& segment : segments) {
        const u64 distance = address - segment.address;
        if (distance < segment.size)
            return elf.bytes_at(segment.offset.value + distance, std::min(size, segment.size - distance));
    }
    return {};
}

dynamic_section::dynamic_section(const elf_file& elf) : elf_(elf), segments_(elf.segments())
{
    const std::vector<Elf64_Phdr> headers = elf.program_headers();
    const auto header = std::ranges::find(headers, u32{PT_DYNAMIC}, &Elf64_Phdr::p_type);
    if (header == headers.end())
        return;
    const u64 size = std::min(header->p_filesz, largest_dynamic_section);
    const std::string bytes = loaded_bytes(elf, segments_, link_address(header->p_vaddr), size);
    for (byte_reader in = elf_byte_reader(elf, bytes); in.left() >= 2 * word_size();) {
        const auto tag = static_cast<i64>(take_elf_word(in, elf));
        if (tag == DT_NULL)
            break;
        values_.try_emplace(tag, take_elf_word(in, elf));
    }
}

std::optional<u64> dynamic_section::value(i64 tag) const
{
    const auto found = values_.find(tag);
    return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<u32> dynamic_section::hash_words(link_address start, u64 count) const
{
    const std::string bytes = loaded_bytes(elf_, segments_, start, count * sizeof(u32));
    if (bytes.size() != count * sizeof(u32))
        return {};
    std::vector<u32> words;
    for (byte_reader in = elf_byte_reader(elf_, bytes); !in.done();)
        words.push_back(in.get<u32>());
    return words;
}

/// The table has a header, a Bloom filter, the index of each bucket's first symbol, and a hash for each
/// symbol from `first_hashed` on. Bit 0 of a hash marks the end of its bucket. Symbols are sorted by bucket.
u64 dynamic_section::symbol_count_by_gnu_hash(link_address table) const
{
    enum header_word { bucket_count, first_hashed, filter_words, filter_shift, header_words };
    const std::vector<u32> header = hash_words(table, header_words);
    if (header.empty() || header[bucket_count] > most_hash_buckets)
        return 0;
    const link_address buckets_start =
        table + header_words * sizeof(u32) + u64{header[filter_words]} * word_size();
    const std::vector<u32> buckets = hash_words(buckets_start, header[bucket_count]);
    const u64 last_bucket = buckets.empty() ? 0 : *std::ranges::max_element(buckets);
    if (last_bucket == 0 || last_bucket < header[first_hashed]) // no symbol is hashed
        return header[first_hashed];

    const link_address hashes = buckets_start + u64{buckets.size()} * sizeof(u32);
    for (u64 index = last_bucket; index < last_bucket + longest_hash_chain; ++index) {
        const std::vector<u32> hash = hash_words(hashes + (index - header[first_hashed]) * sizeof(u32), 1);
        if (hash.empty())
            break;
        if ((hash[0] & 1) != 0)
            return index + 1;
    }
    return 0;
}

u64 dynamic_section::symbol_count() const
{
    if (const std::optional<u64> table = value(DT_GNU_HASH))
        return symbol_count_by_gnu_hash(link_address(*table));
    // The older table starts with its number of buckets, and then that of symbols.
    const std::optional<u64> table = value(DT_HASH);
    const std::vector<u32> counts = table ? hash_words(link_address(*table), 2) : std::vector<u32>();
    return counts.empty() ? 0 : counts[1];
}

dynamic_section::relocation_table dynamic_section::plt_relocations() const
{
    return {.start = link_address(value(DT_JMPREL).value_or(0)),
            .size = value(DT_PLTRELSZ).value_or(0),
            .has_addends = value(DT_PLTREL) == u64{DT_RELA}};
}

dynamic_section::relocation_table dynamic_section::relocations_with_addends() const
{
    return {.start = link_address(value(DT_RELA).value_or(0)),
            .size = value(DT_RELASZ).value_or(0),
            .has_addends = true};
}

size_t dynamic_section::entry_size(const relocation_table& table) const
{
    return (table.has_addends ? 3 : 2) * word_size();
}

void dynamic_section::for_each(const relocation_table& table,
                               const std::function<void(const dynamic_relocation&)>& visit) const
{
    constexpr u64 entries_per_piece = 2048;
    const u64 piece_size = entries_per_piece * entry_size(table);
    const u64 size = std::min(table.size, largest_relocation_table);
    for (u64 done = 0; done < size; done += piece_size) {
        const std::string piece =
            loaded_bytes(elf_, segments_, table.start + done, std::min(piece_size, size - done));
        if (piece.empty())
            return;
        for (byte_reader in = elf_byte_reader(elf_, piece); in.left() >= entry_size(table);) {
            const link_address place(take_elf_word(in, elf_));
            const u64 info = take_elf_word(in, elf_);
            const u64 addend = table.has_addends ? take_elf_word(in, elf_) : 0;
            visit({place, elf_.is_64_bit() ? ELF64_R_SYM(info) : ELF32_R_SYM(info), addend});
        }
    }
}

} // namespace op
