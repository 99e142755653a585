// op_bfd for an ELF file.
#include "libutil++/arch/architecture.h"
#include "libutil++/base/bytes.h"
#include "libutil++/bfd/demangle.h"
#include "libutil++/bfd/disassembler.h"
#include "libutil++/bfd/elf_symbols.h"
#include "libutil++/bfd/plt.h"
#include "libutil++/debug/dwarf_lines.h"

namespace op {
namespace {

elf_file mapped_elf(const named_file& file)
{
    auto elf = elf_file::map(file.fd.get());
    if (!elf)
        fail("it is not an ELF file");
    return *elf;
}

/// Whether .eh_frame_hdr lists a function that starts in (after, last].
bool function_starts_between(const elf_file& elf, link_address after, link_address last)
{
    const elf_section* section = elf.section(".eh_frame_hdr");
    const std::string_view table = section ? elf.contents(*section) : "";
    if (table.size() < 12 ||
        table.substr(2, 2) != "\x03\x3b") // 32-bit offsets from the section, as all linkers write them
        return false;
    const auto start_of = [&](size_t i) {
        return section->header.sh_addr +
               static_cast<u64>(
                   i64{byte_reader(table, elf.big_endian() ? std::endian::big : std::endian::little)
                           .skip(12 + 8 * i)
                           .get<i32>()});
    };
    size_t low = 0;
    const size_t count = (table.size() - 12) / 8;
    for (size_t high = count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (start_of(middle) <= after.value)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && start_of(low) <= last.value;
}

class elf_bfd final : public op_bfd {
public:
    explicit elf_bfd(elf_sources sources) : sources_(std::move(sources)), elf_(mapped_elf(sources_.binary))
    {
        if (sources_.segments.empty())
            sources_.segments = elf_.segments();
        if (!sources_.section.empty() && !(module_section_ = elf_.section(sources_.section)))
            fail("it has no section {}", sources_.section);
        symbols_.add_file(sources_.binary.fd.get(), elf_, sources_.section);
        if (sources_.extra_symbols)
            symbols_.add_file(sources_.extra_symbols.fd.get(), mapped_elf(sources_.extra_symbols),
                              sources_.section);
        sources_.extra_symbols = {};
        symbols_.finish();
        if (const elf_section* section = sources_.anchor.empty() ? nullptr : elf_.section(sources_.anchor))
            anchor_ = link_address(section->header.sh_addr);
        else if (!sources_.anchor.empty() && !(anchor_ = symbols_.address_of_name(sources_.anchor)))
            fail("it has no symbol {}", sources_.anchor);
    }

    u16 machine() const override { return elf_.header().e_machine; }

    std::optional<link_address> address_of(file_offset offset) override
    {
        if (module_section_ || anchor_)
            return anchor_.value_or(link_address()) + offset.value;
        return to_link_address(sources_.segments, offset);
    }

    const symbol* symbol_at(link_address address) override
    {
        bool is_sized = false;
        return function_at(address, is_sized);
    }

    std::vector<source_frame> source_at(link_address address, bool with_inlines) override
    {
        if (!lines())
            return {};
        bool is_sized = false;
        const symbol* holder = function_at(address, is_sized);
        return lines()->find(address, is_sized ? holder : nullptr, with_inlines);
    }

    std::optional<source_frame> first_line_of(const symbol& function) override
    {
        return lines() ? lines()->first_line_of(function) : std::nullopt;
    }

    strings folded_into(const symbol& function) override
    {
        if (function.aliases.empty() || function.indirect)
            return {};
        const folding_suspects suspects = suspect_folding(symbols_.names_of(function));
        if (suspects.names.empty() || suspects.is_certain)
            return suspects.names;
        // Without a linker's help, gcc folds only a function whose address nobody can compare: a static one.
        const bool linker_folds = linker_can_fold(elf_);
        if (!linker_folds && !suspects.any_local)
            return {};
        strings origins;
        for (const std::string& name : suspects.names)
            origins.emplace_back(origin_of_part(name));
        const auto defined = lines() ? lines()->count_defined(origins, function.start) : std::nullopt;
        const bool looks_folded = (linker_folds || suspects.all_local) && !suspects.has_reserved_alias;
        const bool is_folded = defined ? *defined >= 2 : looks_folded;
        return is_folded ? suspects.names : strings();
    }

    std::vector<missing_debug_file> missing_debug_files() override
    {
        return lines_ ? lines_->missing_files() : std::vector<missing_debug_file>();
    }

    std::string code_of(const symbol& function) override
    {
        const elf_section* section = section_at(function.start);
        const std::string_view bytes = section ? elf_.contents(*section) : "";
        const u64 at = section ? function.start.value - section->header.sh_addr : 0;
        return at < bytes.size()
                   ? std::string(bytes.substr(static_cast<size_t>(at), static_cast<size_t>(std::min<u64>(
                                                                           function.size, bytes.size()))))
                   : "";
    }

    std::vector<instruction> disassemble(const symbol& function, const std::string& options) override
    {
        const std::string bytes = code_of(function);
        if (bytes.empty())
            fail("{} holds no code; add the folder of the binary itself with --image-path",
                 sources_.binary.path);
        const auto kind_at = [&](link_address address) {
            const char kind = symbols_.code_kind_at(address, function.start);
            return kind != 0 ? kind : function.thumb ? 't' : 'a';
        };
        const std::map<u64, relocation> pending = module_relocations();
        const auto describe = [&](link_address target, link_address from) {
            // In a module the linker has not yet filled in a call's target.
            const auto next = pending.lower_bound(from.value);
            const disassembly_choices& choices = architecture_of_elf_machine(machine()).disassembly;
            if (next != pending.end() &&
                choices.supplies_branch_target(link_address(next->first), from, target))
                return strf("<{}>", printable(next->second.symbol));
            const symbol* at = symbol_at(target);
            return !at ? strf("{:x}", target.value)
                       : strf("{:x} <{}{}>", target.value, printable(at->name),
                              target == at->start ? "" : strf("+{:#x}", target - at->start));
        };
        return disassemble_code({elf_.header().e_machine, elf_.is_64_bit(), elf_.big_endian(), function.start,
                                 bytes, options, kind_at, describe});
    }

private:
    /// Null without DWARF.
    dwarf_lines* lines()
    {
        if (const auto find = std::exchange(sources_.find_dwarf, {}))
            if (auto [file, folders] = find(); file)
                lines_ = std::make_unique<dwarf_lines>(std::move(file), folders, sources_.section);
        return lines_.get();
    }

    const symbol* function_at(link_address address, bool& is_sized)
    {
        const elf_section* section = section_at(address);
        if (section && !module_section_ && section->is_plt())
            return stub_at(address);
        const symbol* found = symbols_.find(address, is_sized);
        // Without a size, a symbol might seem to cover the stripped functions behind it.
        return found && !is_sized && function_starts_between(elf_, found->start, address) ? nullptr : found;
    }

    const elf_section* section_at(link_address address) const
    {
        return module_section_ ? module_section_ : elf_.code_section_at(address);
    }

    const symbol* stub_at(link_address address)
    {
        if (!stubs_)
            stubs_ =
                find_plt_stubs(elf_, [&](link_address resolver) { return symbols_.name_of_ifunc(resolver); });
        auto after = stubs_->upper_bound(address.value);
        return after != stubs_->begin() && (--after)->second.contains(address) ? &after->second : nullptr;
    }

    std::map<u64, relocation> module_relocations() const
    {
        std::map<u64, relocation> found;
        for (const elf_section& section : elf_.sections())
            if (module_section_ &&
                (section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL) &&
                section.header.sh_info == elf_ndxscn(module_section_->handle))
                for (relocation& r : read_relocations(elf_, section))
                    found.emplace(r.offset, std::move(r));
        return found;
    }

    elf_sources sources_;
    elf_file elf_;
    const elf_section* module_section_ = nullptr;
    std::optional<link_address> anchor_;
    elf_symbols symbols_;
    std::optional<std::map<u64, symbol>> stubs_;
    std::unique_ptr<dwarf_lines> lines_;
};

} // namespace

std::unique_ptr<op_bfd> open_elf(elf_sources sources)
{
    return std::make_unique<elf_bfd>(std::move(sources));
}

} // namespace op
