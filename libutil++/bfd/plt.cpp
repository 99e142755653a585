#include "libutil++/bfd/plt.h"

#include "libutil++/base/bytes.h"

namespace op {
namespace {

struct plt_stub {
    u64 start, size;
    std::optional<u64> slot;
    std::optional<u64> number; ///< of its relocation, for the lazy half of a split stub
};

u32 word_in(std::string_view code, size_t at)
{
    return at + 4 <= code.size() ? byte_reader(code).skip(at).get<u32>() : 0;
}

void decode_x86_stubs(const elf_file& elf, const elf_section& section, std::vector<plt_stub>& stubs)
{
    const std::string_view code = elf.contents(section);
    const elf_section* got = elf.section(".got.plt") ? elf.section(".got.plt") : elf.section(".got");
    // Stubs that are a bare jump take 8 bytes.
    const size_t size = code.starts_with("\xff\x25") && code.substr(6).starts_with("\x66\x90") ? 8
                        : section.header.sh_entsize == 8                                       ? 8
                                                                                               : 16;
    for (size_t at = 0; at + size <= code.size(); at += size) {
        std::string_view entry = code.substr(at, size);
        plt_stub stub{section.header.sh_addr + at, size};
        const auto skip = [&](std::string_view bytes, size_t length) {
            entry.remove_prefix(entry.starts_with(bytes) ? std::min(length, entry.size()) : 0);
        };
        skip("\xf3\x0f\x1e", 4); // endbr
        skip("\x41\xbb", 6);     // mold's mov to r11
        skip("\xb9", 5);         // and to ecx
        skip("\xf2", 1);         // bnd
        const auto operand = static_cast<u64>(i64{static_cast<i32>(word_in(entry, 2))});
        if (entry.starts_with("\xff\x25"))
            stub.slot = elf.header().e_machine == EM_X86_64 ? stub.start + (size - entry.size()) + 6 + operand
                                                            : operand & UINT32_MAX;
        else if (entry.starts_with("\xff\xa3") && got)
            stub.slot = (got->header.sh_addr + operand) & UINT32_MAX;
        else if (entry.starts_with('\x68'))
            stub.number = word_in(entry, 1) / (elf.is_64_bit() ? 1 : sizeof(Elf32_Rel));
        stubs.push_back(stub);
    }
}

/// adrp x16, page; ldr x17, [x16, #offset]; add; br
void decode_arm64_stubs(std::string_view code, u64 address, std::vector<plt_stub>& stubs)
{
    constexpr u32 bti = 0xd503245f;
    for (size_t at = 0; at + 16 <= code.size(); at += 4) {
        const u32 adrp = word_in(code, at), load = word_in(code, at + 4);
        if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
            continue;
        const i64 pages = static_cast<i32>(((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3)) << 11) >> 11;
        const u64 lead = at >= 4 && word_in(code, at - 4) == bti ? 4 : 0;
        stubs.push_back(
            {address + at - lead, 16 + 2 * lead,
             ((address + at) & ~u64{0xfff}) + static_cast<u64>(pages * 4096) + u64{load >> 10 & 0xfff} * 8});
    }
}

/// add ip, pc, #n; add ip, ip, #n ...; ldr pc, [ip, #n]! -- or: ldr ip, [pc, #4]; add ip, ip, pc; ldr pc,
/// [ip]; .word n
void decode_arm_stubs(std::string_view code, u64 address, std::vector<plt_stub>& stubs)
{
    const auto immediate = [](u32 word) {
        return std::rotr(word & 0xff, static_cast<int>(word >> 7 & 0x1e));
    };
    for (size_t at = 0; at + 12 <= code.size(); at += 4) {
        const u64 lead = at >= 4 && (word_in(code, at - 4) & 0xffff) == 0x4778 ? 4 : 0; // Thumb's way in
        if (word_in(code, at) == 0xe59fc004 && word_in(code, at + 4) == 0xe08cc00f)
            stubs.push_back({address + at, 16, (address + at + 12 + word_in(code, at + 12)) & UINT32_MAX});
        if (word_in(code, at) >> 12 != 0xe28fc)
            continue;
        u64 slot = address + at + 8 + immediate(word_in(code, at));
        size_t next = at + 4;
        for (; word_in(code, next) >> 12 == 0xe28cc; next += 4)
            slot += immediate(word_in(code, next));
        if (word_in(code, next) >> 12 == 0xe5bcf)
            stubs.push_back({address + at - lead, next + 4 - at + lead,
                             (slot + (word_in(code, next) & 0xfff)) & UINT32_MAX});
    }
}

} // namespace

std::vector<relocation> read_relocations(const elf_file& elf, const elf_section& section)
{
    std::vector<relocation> found;
    const auto& sections = elf.sections();
    const elf_section* table =
        section.header.sh_link < sections.size() ? &sections[section.header.sh_link] : nullptr;
    Elf_Data* symbols = table ? elf_getdata(table->handle, nullptr) : nullptr;
    Elf_Data* data = elf_getdata(section.handle, nullptr);
    for (int i = 0; data; ++i) {
        GElf_Rela entry{};
        GElf_Rel plain{};
        if (section.header.sh_type == SHT_RELA ? !gelf_getrela(data, i, &entry)
                                               : !gelf_getrel(data, i, &plain))
            break;
        if (section.header.sh_type == SHT_REL)
            entry = {plain.r_offset, plain.r_info, 0};
        GElf_Sym target{};
        const bool has_symbol = GELF_R_SYM(entry.r_info) != 0 && symbols &&
                                gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(entry.r_info)), &target);
        const char* name =
            has_symbol ? elf_strptr(elf.handle(), table->header.sh_link, target.st_name) : nullptr;
        const bool is_section =
            has_symbol && GELF_ST_TYPE(target.st_info) == STT_SECTION && target.st_shndx < sections.size();
        found.push_back({entry.r_offset,
                         is_section ? std::string(sections[target.st_shndx].name)
                         : name     ? name
                                    : "",
                         entry.r_addend});
    }
    return found;
}

std::map<u64, symbol> find_plt_stubs(const elf_file& elf,
                                     const std::function<std::string(link_address)>& name_of_resolver)
{
    std::vector<plt_stub> stubs;
    std::map<u64, relocation> by_slot;
    std::vector<relocation> lazy;
    const u16 machine = elf.header().e_machine;
    for (const elf_section& section : elf.sections()) {
        if (section.is_plt() && (machine == EM_X86_64 || machine == EM_386))
            decode_x86_stubs(elf, section, stubs);
        else if (section.is_plt() && machine == EM_AARCH64)
            decode_arm64_stubs(elf.contents(section), section.header.sh_addr, stubs);
        else if (section.is_plt() && machine == EM_ARM)
            decode_arm_stubs(elf.contents(section), section.header.sh_addr, stubs);
    }
    for (const plt_stub& stub : stubs)
        if (stub.slot)
            by_slot[*stub.slot] = {};
    for (const elf_section& section : elf.sections()) {
        if ((section.header.sh_type != SHT_RELA && section.header.sh_type != SHT_REL) ||
            (section.header.sh_flags & SHF_ALLOC) == 0)
            continue;
        std::vector<relocation> relocations = read_relocations(elf, section);
        for (const relocation& r : relocations)
            if (const auto wanted = by_slot.find(r.offset); wanted != by_slot.end())
                wanted->second = r;
        if (section.name.ends_with(".plt"))
            lazy = std::move(relocations);
    }
    std::map<u64, symbol> named;
    for (const plt_stub& stub : stubs) {
        const relocation* r = stub.slot ? &by_slot[*stub.slot]
                              : stub.number && *stub.number < lazy.size()
                                  ? &lazy[static_cast<size_t>(*stub.number)]
                                  : nullptr;
        const std::string name = !r                   ? ""
                                 : !r->symbol.empty() ? r->symbol
                                 : r->addend != 0
                                     ? name_of_resolver(link_address(static_cast<u64>(r->addend)))
                                     : "";
        if (!name.empty())
            named[stub.start] = {link_address(stub.start), stub.size, name + "@plt"};
    }
    return named;
}

} // namespace op
