#include "libutil++/bfd/plt.h"

#include "libutil++/arch/architecture.h"

namespace op {
namespace {

std::optional<u64> address_of_got(const elf_file& elf)
{
    for (const char* name : {".got.plt", ".got"})
        if (const elf_section* got = elf.section(name))
            return got->header.sh_addr;
    return std::nullopt;
}

std::vector<plt_stub> decode_plt_sections(const elf_file& elf)
{
    const auto decode = architecture_of_elf_machine(elf.header().e_machine).decode_plt;
    if (!decode)
        return {};
    std::vector<plt_stub> stubs;
    for (const elf_section& section : elf.sections()) {
        if (!section.is_plt())
            continue;
        const std::vector<plt_stub> decoded = decode({.code = elf.contents(section),
                                                      .address = section.header.sh_addr,
                                                      .entry_size = section.header.sh_entsize,
                                                      .got_address = address_of_got(elf),
                                                      .is_64_bit = elf.is_64_bit()});
        stubs.insert(stubs.end(), decoded.begin(), decoded.end());
    }
    return stubs;
}

bool holds_dynamic_relocations(const elf_section& section)
{
    const bool holds_relocations = section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL;
    return holds_relocations && (section.header.sh_flags & SHF_ALLOC) != 0;
}

/// The dynamic relocations that a file's PLT stubs refer to.
class stub_relocations {
public:
    stub_relocations(const elf_file& elf, const std::vector<plt_stub>& stubs)
    {
        for (const plt_stub& stub : stubs)
            if (stub.got_slot)
                by_got_slot_[*stub.got_slot] = {};
        for (const elf_section& section : elf.sections())
            if (holds_dynamic_relocations(section))
                add(read_relocations(elf, section), section.name.ends_with(".plt"));
    }

    /// Null, or a relocation that names nothing, if the stub has none.
    const relocation* of(const plt_stub& stub) const
    {
        if (stub.got_slot)
            return &by_got_slot_.at(*stub.got_slot);
        if (stub.relocation_index && *stub.relocation_index < lazy_.size())
            return &lazy_[static_cast<size_t>(*stub.relocation_index)];
        return nullptr;
    }

private:
    void add(std::vector<relocation> relocations, bool are_lazy)
    {
        for (const relocation& entry : relocations)
            if (const auto wanted = by_got_slot_.find(entry.offset); wanted != by_got_slot_.end())
                wanted->second = entry;
        if (are_lazy)
            lazy_ = std::move(relocations);
    }

    std::map<u64, relocation> by_got_slot_; ///< only for the slots that stubs jump through
    std::vector<relocation> lazy_;          ///< .rel.plt or .rela.plt
};

/// Empty if it is not known.
std::string name_of_stub_target(const relocation& entry, const ifunc_namer& name_of_ifunc)
{
    const bool is_own_ifunc = entry.symbol.empty() && entry.addend != 0;
    return is_own_ifunc ? name_of_ifunc(link_address(static_cast<u64>(entry.addend))) : entry.symbol;
}

} // namespace

std::map<u64, symbol> find_plt_stubs(const elf_file& elf, const ifunc_namer& name_of_ifunc)
{
    const std::vector<plt_stub> stubs = decode_plt_sections(elf);
    const stub_relocations relocations(elf, stubs);
    std::map<u64, symbol> named;
    for (const plt_stub& stub : stubs) {
        const relocation* entry = relocations.of(stub);
        const std::string target = entry ? name_of_stub_target(*entry, name_of_ifunc) : "";
        if (!target.empty())
            named[stub.start] = {link_address(stub.start), stub.size, target + "@plt"};
    }
    return named;
}

} // namespace op
