// op_bfd for an ELF file: elf_code gives the functions and their code, and dwarf_lines gives the source.
// Where there is no DWARF, a Go program's own table gives it.
#include "libutil++/base/bytes.h"
#include "libutil++/bfd/demangle.h"
#include "libutil++/bfd/elf_code.h"
#include "libutil++/debug/dwarf_lines.h"
#include "libutil++/os/cache.h"

namespace op {
namespace {

class elf_bfd final : public op_bfd {
public:
    explicit elf_bfd(elf_sources sources)
        : sources_(std::move(sources)), code_(sources_.binary, sources_.extra_symbols, sources_.section),
          offset_base_(find_offset_base())
    {
        sources_.extra_symbols = {}; // its descriptor is no longer needed
        if (sources_.segments.empty())
            sources_.segments = code_.file().segments();
    }

    u16 machine() const override { return code_.file().header().e_machine; }

    std::optional<link_address> address_of(file_offset offset) override
    {
        if (offset_base_)
            return *offset_base_ + offset.value;
        return to_link_address(sources_.segments, offset);
    }

    const symbol* symbol_at(link_address address) override { return code_.function_at(address).function; }

    std::vector<source_frame> source_at(link_address address, bool with_inlines) override
    {
        std::vector<source_frame> frames;
        if (lines()) {
            const elf_symbols::match found = code_.function_at(address);
            frames = lines()->find(address, found.has_size ? found.function : nullptr, with_inlines);
        }
        return frames.empty() && code_.go() ? code_.go()->frames_at(address, with_inlines) : frames;
    }

    std::optional<source_frame> first_line_of(const symbol& function) override
    {
        std::optional<source_frame> first = lines() ? lines()->first_line_of(function) : std::nullopt;
        if (first || !code_.go())
            return first;
        const std::vector<source_frame> frames = code_.go()->frames_at(function.start, false);
        return frames.empty() ? std::nullopt : std::optional(frames.front());
    }

    mangling mangling_of(std::string_view name) override { return code_.mangling_of(name); }
    bool has_go_table() override { return code_.go() != nullptr; }

    strings folded_into(const symbol& function) override
    {
        if (function.aliases.empty() || function.indirect)
            return {};
        const folding_suspects suspects = suspect_folding(code_.symbols().names_of(function));
        if (suspects.names.empty())
            return {};
        const bool is_folded = suspects.is_certain || are_folded_c_functions(suspects, function.start);
        return is_folded ? suspects.names : strings();
    }

    std::vector<missing_debug_file> missing_debug_files() override
    {
        return lines_ ? lines_->missing_files() : std::vector<missing_debug_file>();
    }

    std::string code_of(const symbol& function) override { return std::string(code_.bytes_of(function)); }

    std::vector<instruction> disassemble(const symbol& function, const std::string& options) override
    {
        if (code_.bytes_of(function).empty())
            fail("{} holds no code; add the folder of the binary itself with --image-path",
                 sources_.binary.path);
        return code_.disassemble(function, options);
    }

private:
    /// The address of offset 0 in a kernel or a module. Nothing for other images, whose offsets are in the
    /// file.
    std::optional<link_address> find_offset_base() const
    {
        const std::string& anchor = sources_.anchor;
        if (anchor.empty()) {
            const bool is_module = !sources_.section.empty();
            return is_module ? std::optional(link_address(0)) : std::nullopt;
        }
        if (const elf_section* section = code_.file().section(anchor))
            return link_address(section->header.sh_addr);
        const auto address = code_.symbols().address_of_name(anchor);
        if (!address)
            fail("it has no symbol {}", anchor);
        return address;
    }

    /// Seeks the file with the DWARF at the first call. It is left here until it is opened.
    const named_file& unopened_dwarf()
    {
        if (sources_.find_dwarf)
            std::tie(dwarf_file_, dwz_folders_) = std::exchange(sources_.find_dwarf, nullptr)();
        return dwarf_file_;
    }

    /// Opens the DWARF at the first call. Null if there is none.
    dwarf_lines* lines()
    {
        if (unopened_dwarf()) {
            dwarf_version_ = version_of_file(dwarf_file_.fd.get());
            lines_ =
                std::make_unique<dwarf_lines>(std::exchange(dwarf_file_, {}), dwz_folders_, sources_.section);
        }
        return lines_.get();
    }

    /// As dwarf_lines::count_defined(). A list of symbols needs the DWARF for nothing else, and merely
    /// opening that of the C library takes a tenth of such a report's time.
    std::optional<size_t> count_defined(const strings& names, link_address address)
    {
        if (unopened_dwarf())
            dwarf_version_ = version_of_file(dwarf_file_.fd.get());
        const std::optional<std::string> key = key_of_definitions(names, address);
        if (const auto stored = key && !lines_ ? load_cached(*key) : std::nullopt)
            return stored->empty() ? std::nullopt : std::optional<size_t>(byte_reader(*stored).varint());
        const std::optional<size_t> count = lines() ? lines()->count_defined(names, address) : std::nullopt;
        if (key && lines_->is_self_contained())
            store_cached(*key, count ? byte_writer().varint(*count).data : "");
        return count;
    }

    std::optional<std::string> key_of_definitions(const strings& names, link_address address) const
    {
        const std::optional<std::string>& code_key = code_.cache_key();
        if (!code_key || !dwarf_version_)
            return std::nullopt;
        byte_writer key;
        key.string("definitions").string(*code_key).string(*dwarf_version_).varint(address.value);
        for (const std::string& name : names)
            key.string(name);
        return std::move(key.data);
    }

    /// Tells C functions that were folded from the aliases of a single one.
    bool are_folded_c_functions(const folding_suspects& suspects, link_address address)
    {
        // Without a linker's help, gcc folds only a function whose address nobody can compare: a static one.
        const bool linker_folds = linker_can_fold(code_.file());
        if (!linker_folds && !suspects.any_local)
            return false;

        // DWARF settles it, since it has a definition for each function and none for an alias.
        strings source_names;
        for (const std::string& name : suspects.names)
            source_names.emplace_back(origin_of_part(name));
        const auto definitions = count_defined(source_names, address);
        if (definitions)
            return *definitions >= 2;

        const bool could_all_be_folded = linker_folds || suspects.all_local;
        return could_all_be_folded && !suspects.has_reserved_alias;
    }

    elf_sources sources_;
    elf_code code_;
    std::optional<link_address> offset_base_;
    named_file dwarf_file_;
    strings dwz_folders_;
    std::optional<std::string> dwarf_version_;
    std::unique_ptr<dwarf_lines> lines_;
};

} // namespace

std::unique_ptr<op_bfd> open_elf(elf_sources sources)
{
    return std::make_unique<elf_bfd>(std::move(sources));
}

} // namespace op
