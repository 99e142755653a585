#include "libutil++/elf/rebuilt_sections.h"

#include "libutil++/elf/dynamic_section.h"
#include "libutil++/elf/elf_headers.h"
#include "libutil++/elf/plt_search.h"
#include "libutil++/elf/section_writer.h"

#include <set>

namespace op {
namespace {

class section_rebuilder {
public:
    section_rebuilder(int fd, const elf_file& elf)
        : elf_(elf), segments_(elf.segments()), dynamic_(elf), copy_(fd, elf)
    {
    }

    unique_fd run()
    {
        add_code();
        add_symbols();
        for (const Elf64_Phdr& segment : elf_.program_headers())
            if (segment.p_type == PT_GNU_EH_FRAME)
                add(".eh_frame_hdr", {.sh_addr = segment.p_vaddr, .sh_size = segment.p_filesz});
        if (const std::optional<u64> got = dynamic_.value(DT_PLTGOT))
            add(".got.plt", {.sh_addr = *got});
        return copy_.finish();
    }

private:
    /// Adds a loaded section, cut to its segment, and gives its index. 0 if it lies in none.
    u16 add(std::string_view name, Elf64_Shdr header)
    {
        for (const load_segment& segment : segments_) {
            const u64 distance = header.sh_addr - segment.address.value;
            if (distance >= segment.size)
                continue;
            header.sh_offset = segment.offset.value + distance;
            header.sh_size = std::min(header.sh_size, segment.size - distance);
            header.sh_flags |= SHF_ALLOC;
            if (header.sh_type == SHT_NULL)
                header.sh_type = SHT_PROGBITS;
            return copy_.add_section(name, header);
        }
        return SHN_UNDEF;
    }

    /// The PLT lies within a .text, and comes first so that it is found first.
    void add_code()
    {
        for (const plt_range& plt : search_for_plt(elf_))
            add(".plt", {.sh_flags = SHF_EXECINSTR, .sh_addr = plt.start.value, .sh_size = plt.size});
        for (const load_segment& segment : segments_) {
            const Elf64_Shdr text{
                .sh_flags = SHF_EXECINSTR, .sh_addr = segment.address.value, .sh_size = segment.size};
            if (segment.executable)
                code_.emplace_back(segment, add(".text", text));
        }
    }

    /// An upper bound where a GNU hash table hashes no symbol, and so does not show how many are imported.
    u64 count_symbols() const
    {
        u64 count = dynamic_.symbol_count();
        dynamic_.for_each(dynamic_.plt_relocations(), [&](const dynamic_relocation& entry) {
            count = std::max(count, entry.symbol_index + 1);
        });
        return count;
    }

    void add_symbols()
    {
        const std::optional<u64> table = dynamic_.value(DT_SYMTAB);
        const std::optional<u64> strings = dynamic_.value(DT_STRTAB);
        const u64 size = count_symbols() * symbol_entry_size(elf_.header());
        const std::string entries = table ? loaded_bytes(elf_, segments_, link_address(*table), size) : "";
        if (!table || !strings || entries.empty() || entries.size() != size)
            return;
        const u64 strings_size = dynamic_.value(DT_STRSZ).value_or(0);
        const u16 names =
            add(".dynstr", {.sh_type = SHT_STRTAB, .sh_addr = *strings, .sh_size = strings_size});
        const u16 symbols = add(".dynsym", {.sh_type = SHT_DYNSYM,
                                            .sh_addr = *table,
                                            .sh_size = size,
                                            .sh_link = names,
                                            .sh_info = 1, // the number of local symbols
                                            .sh_entsize = symbol_entry_size(elf_.header())});
        copy_.replace_symbols(symbols, in_new_sections(entries));
        add_versions(symbols, names);

        const dynamic_section::relocation_table plt = dynamic_.plt_relocations();
        if (plt.size != 0)
            add(plt.has_addends ? ".rela.plt" : ".rel.plt",
                {.sh_type = static_cast<u32>(plt.has_addends ? SHT_RELA : SHT_REL),
                 .sh_addr = plt.start.value,
                 .sh_size = plt.size,
                 .sh_link = symbols,
                 .sh_entsize = dynamic_.entry_size(plt)});
    }

    void add_versions(u16 symbols, u16 names)
    {
        const auto add_list = [&](const char* name, u32 type, i64 start_tag, i64 count_tag) {
            constexpr u64 largest_size = 1 << 20; // only its entries' links tell where a list ends
            if (const std::optional<u64> start = dynamic_.value(start_tag))
                add(name, {.sh_type = type,
                           .sh_addr = *start,
                           .sh_size = largest_size,
                           .sh_link = names,
                           .sh_info = static_cast<u32>(dynamic_.value(count_tag).value_or(0))});
        };
        const std::optional<u64> versions = dynamic_.value(DT_VERSYM);
        if (!versions)
            return;
        add(".gnu.version", {.sh_type = SHT_GNU_versym,
                             .sh_addr = *versions,
                             .sh_size = count_symbols() * sizeof(Elf64_Versym),
                             .sh_link = symbols,
                             .sh_entsize = sizeof(Elf64_Versym)});
        add_list(".gnu.version_d", SHT_GNU_verdef, DT_VERDEF, DT_VERDEFNUM);
        add_list(".gnu.version_r", SHT_GNU_verneed, DT_VERNEED, DT_VERNEEDNUM);
    }

    /// Symbols still have the numbers of their lost sections. Those that functions are in held code, which
    /// tells a label in code from one in the constants that share its segment.
    std::vector<Elf64_Sym> in_new_sections(std::string_view entries) const
    {
        std::vector<Elf64_Sym> symbols;
        std::set<u16> code_sections;
        for (byte_reader in(entries); !in.done();) {
            const Elf64_Sym entry = decode_symbol(elf_.header(), in.take(symbol_entry_size(elf_.header())));
            const int type = ELF64_ST_TYPE(entry.st_info);
            if (type == STT_FUNC || type == STT_GNU_IFUNC)
                code_sections.insert(entry.st_shndx);
            symbols.push_back(entry);
        }
        for (Elf64_Sym& entry : symbols) {
            if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS)
                continue;
            const bool is_code = code_sections.contains(entry.st_shndx) && !has_lost_its_end(entry);
            entry.st_shndx = is_code ? code_section_at(link_address(entry.st_value)) : u16{SHN_ABS};
        }
        return symbols;
    }

    /// _init and _fini have no size, and would reach past the ends of their own small sections.
    bool has_lost_its_end(const Elf64_Sym& entry) const
    {
        const u64 address = entry.st_value;
        return entry.st_size == 0 &&
               (dynamic_.value(DT_INIT) == address || dynamic_.value(DT_FINI) == address);
    }

    u16 code_section_at(link_address address) const
    {
        for (const auto& [segment, index] : code_)
            if (address - segment.address < segment.size)
                return index;
        return SHN_ABS;
    }

    const elf_file& elf_;
    const load_segments segments_;
    const dynamic_section dynamic_;
    section_writer copy_;
    std::vector<std::pair<load_segment, u16>> code_; ///< with the index of its section
};

} // namespace

unique_fd copy_with_section_headers(int fd, const elf_file& elf)
{
    return section_rebuilder(fd, elf).run();
}

} // namespace op
