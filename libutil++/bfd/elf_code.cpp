#include "libutil++/bfd/elf_code.h"

#include "libutil++/arch/architecture.h"
#include "libutil++/arch/call_targets.h"
#include "libutil++/base/error.h"
#include "libutil++/bfd/bfd_handle.h"
#include "libutil++/bfd/disassembler.h"
#include "libutil++/bfd/plt.h"
#include "libutil++/bfd/relocations.h"
#include "libutil++/elf/cache_key.h"
#include "libutil++/elf/eh_frame_hdr.h"
#include "libutil++/elf/rebuilt_sections.h"
#include "libutil++/os/cache.h"

#include <algorithm>

namespace op {
namespace {

elf_file mapped_elf(int fd)
{
    auto elf = elf_file::map(fd);
    if (!elf)
        fail("it is not an ELF file");
    return *elf;
}

/// The relocations that apply to one section of a relocatable file, by their offsets in it.
std::map<u64, relocation> relocations_for(const elf_file& elf, const elf_section& code)
{
    std::map<u64, relocation> found;
    for (const elf_section& section : elf.sections()) {
        const bool holds_relocations =
            section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL;
        if (!holds_relocations || section.header.sh_info != code.index)
            continue;
        for (relocation& entry : read_relocations(elf, section))
            found.emplace(entry.offset, std::move(entry));
    }
    return found;
}

/// Nothing unless all files can be identified.
std::optional<std::string> cache_key_of_all(std::span<const int> descriptors, const elf_file& binary,
                                            const std::string& module_section)
{
    std::optional<std::string> key = cache_key_of(descriptors.front(), binary);
    if (!key)
        return std::nullopt;
    for (const int fd : descriptors.subspan(1)) {
        const std::optional<std::string> version = version_of_file(fd);
        if (!version)
            return std::nullopt;
        *key += *version;
    }
    return *key + module_section;
}

/// Small files are read as quickly as an entry of the cache.
bool are_symbols_worth_caching(std::span<const int> descriptors)
{
    constexpr u64 smallest_cached_files = 1 << 20;
    u64 bytes = 0;
    for (const int fd : descriptors)
        bytes += size_of(fd);
    return bytes >= smallest_cached_files;
}

} // namespace

elf_code::elf_code(const named_file& binary, const named_file& extra_symbols,
                   const std::string& module_section)
    : elf_(mapped_elf(binary.fd.get())), go_(go_source::open(elf_))
{
    // llvm-strip garbles the section headers that Go's linker used to write.
    const bool has_garbled_sections = go_ && !open_bfd(binary.fd.get());
    if (!elf_.has_section_headers() || has_garbled_sections) {
        rebuilt_ = copy_with_section_headers(binary.fd.get(), elf_);
        elf_ = mapped_elf(rebuilt_.get());
    }
    if (!module_section.empty()) {
        module_section_ = elf_.section(module_section);
        if (!module_section_)
            fail("it has no section {}", module_section);
    }
    is_stripped_ = !elf_.section(".symtab") && !extra_symbols;
    std::vector<int> descriptors{rebuilt_ ? rebuilt_.get() : binary.fd.get()};
    std::vector<elf_file> files{elf_};
    if (extra_symbols) {
        descriptors.push_back(extra_symbols.fd.get());
        files.push_back(mapped_elf(extra_symbols.fd.get()));
    }
    for (const elf_file& file : files)
        languages_.add_file(file);
    read_symbols(descriptors, files, module_section);
}

void elf_code::read_symbols(std::span<const int> descriptors, std::span<const elf_file> files,
                            const std::string& module_section)
{
    cache_key_ = cache_key_of_all(descriptors, elf_, module_section);
    const bool uses_cache = cache_key_ && are_symbols_worth_caching(descriptors);
    if (const auto saved = uses_cache ? load_cached("symbols " + *cache_key_) : std::nullopt)
        return symbols_.load(*saved, files);
    for (size_t index = 0; index < files.size(); ++index)
        symbols_.add_file(descriptors[index], files[index], module_section);
    symbols_.finish();
    if (uses_cache)
        store_cached("symbols " + *cache_key_, symbols_.save());
}

const elf_section* elf_code::section_at(link_address address) const
{
    return module_section_ ? module_section_ : elf_.code_section_at(address);
}

const symbol* elf_code::plt_stub_at(link_address address)
{
    if (!plt_stubs_)
        plt_stubs_ =
            find_plt_stubs(elf_, [&](link_address resolver) { return symbols_.name_of_ifunc(resolver); });
    const auto next = plt_stubs_->upper_bound(address.value);
    if (next == plt_stubs_->begin())
        return nullptr;
    const symbol& stub = std::prev(next)->second;
    return stub.contains(address) ? &stub : nullptr;
}

/// In (after, last]. That shows where functions start in code without unwind entries, such as musl's.
bool elf_code::has_call_target_between(const elf_section& section, link_address after, link_address last)
{
    const auto [entry, is_new] = call_targets_.try_emplace(section.index);
    std::vector<link_address>& targets = entry->second;
    if (is_new)
        targets = find_call_targets(elf_.header().e_machine, link_address(section.header.sh_addr),
                                    elf_.contents(section));
    const auto next = std::upper_bound(targets.begin(), targets.end(), after);
    return next != targets.end() && *next <= last;
}

elf_symbols::match elf_code::function_at(link_address address)
{
    const elf_section* section = section_at(address);
    const bool is_in_plt = !module_section_ && section && section->is_plt();
    if (is_in_plt)
        return {.function = plt_stub_at(address)};

    const elf_symbols::match found = symbols_.find(address);
    if (go_ && !found.has_size)
        if (const symbol* function = go_->function_at(address))
            return {.function = function, .has_size = true};

    // A symbol without a size reaches to the next symbol, and so may seem to cover stripped functions.
    const bool is_guess = found.function && !found.has_size;
    if (is_guess && function_starts_between(elf_, found.function->start, address))
        return {};
    if (is_guess && is_stripped_ && section &&
        has_call_target_between(*section, found.function->start, address))
        return {};
    return found;
}

std::string_view elf_code::bytes_of(const symbol& function) const
{
    const elf_section* section = section_at(function.start);
    if (!section)
        return {};
    const std::string_view bytes = elf_.contents(*section);
    const u64 offset = function.start.value - section->header.sh_addr;
    if (offset >= bytes.size())
        return {};
    const u64 size = std::min<u64>(function.size, bytes.size() - offset);
    return bytes.substr(static_cast<size_t>(offset), static_cast<size_t>(size));
}

/// "1140 <work+0x10>", as objdump writes it.
std::string elf_code::describe_target(link_address target)
{
    const symbol* function = function_at(target).function;
    if (!function)
        return strf("{:x}", target.value);
    const std::string offset = target == function->start ? "" : strf("+{:#x}", target - function->start);
    return strf("{:x} <{}{}>", target.value, printable(function->name), offset);
}

std::vector<instruction> elf_code::disassemble(const symbol& function, const std::string& options)
{
    const auto kind_at = [&](link_address address) {
        const char by_mapping_symbol = symbols_.code_kind_at(address, function.start);
        if (by_mapping_symbol != 0)
            return by_mapping_symbol;
        return function.thumb ? 't' : 'a';
    };

    // A module is not linked yet, so the target of a call to another section is known only from its
    // relocation.
    const auto relocations =
        module_section_ ? relocations_for(elf_, *module_section_) : std::map<u64, relocation>();
    const disassembly_choices& choices = architecture_of_elf_machine(elf_.header().e_machine).disassembly;
    const auto describe = [&](link_address target, link_address from) {
        const auto next = relocations.lower_bound(from.value);
        const bool is_relocated = next != relocations.end() &&
                                  choices.supplies_branch_target(link_address(next->first), from, target);
        return is_relocated ? strf("<{}>", printable(next->second.symbol)) : describe_target(target);
    };

    return disassemble_code({.machine = elf_.header().e_machine,
                             .is_64_bit = elf_.is_64_bit(),
                             .big_endian = elf_.big_endian(),
                             .start = function.start,
                             .bytes = bytes_of(function),
                             .options = options,
                             .kind_at = kind_at,
                             .describe = describe});
}

} // namespace op
