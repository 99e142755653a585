// op_bfd for a table of names.
#include "libutil++/base/error.h"
#include "libutil++/bfd/disassembler.h"

namespace op {
namespace {

class table_bfd final : public op_bfd {
public:
    table_bfd(std::map<u64, saved_symbol> symbols, u16 machine)
        : symbols_(std::move(symbols)), machine_(machine)
    {
    }

    u16 machine() const override { return machine_; }

    std::optional<link_address> address_of(file_offset offset) override { return link_address(offset.value); }

    const symbol* symbol_at(link_address address) override
    {
        const saved_symbol* found = entry_at(address);
        return found ? &found->function : nullptr;
    }

    std::vector<source_frame> source_at(link_address address, bool) override
    {
        const saved_symbol* found = entry_at(address);
        if (!found || found->lines.empty())
            return {};
        const u64 distance = address - found->function.start;
        const auto after = std::partition_point(found->lines.begin() + 1, found->lines.end(),
                                                [&](auto& row) { return row.first <= distance; });
        return {{"", (after - 1)->second}};
    }

    std::optional<source_frame> first_line_of(const symbol& function) override
    {
        const std::vector<source_frame> frames = source_at(function.start, false);
        return frames.empty() ? std::nullopt : std::optional(frames[0]);
    }

    std::string code_of(const symbol& function) override
    {
        const saved_symbol* found = entry_at(function.start);
        return found ? found->code : "";
    }

    std::vector<instruction> disassemble(const symbol& function, const std::string& options) override
    {
        const std::string bytes = code_of(function);
        if (bytes.empty())
            fail("the session holds its names and not its code");
        const auto describe = [](link_address target, link_address) {
            return strf("{:x}", target.value << 16 >> 16);
        }; // without the generation
        return disassemble_code({machine_,
                                 machine_ != EM_ARM && machine_ != EM_386,
                                 false,
                                 function.start,
                                 bytes,
                                 options,
                                 {},
                                 describe});
    }

private:
    const saved_symbol* entry_at(link_address address) const
    {
        auto after = symbols_.upper_bound(address.value);
        return after != symbols_.begin() && (--after)->second.function.contains(address) ? &after->second
                                                                                         : nullptr;
    }

    std::map<u64, saved_symbol> symbols_;
    u16 machine_;
};

} // namespace

std::unique_ptr<op_bfd> open_symbol_table(std::map<u64, saved_symbol> symbols, u16 machine)
{
    return std::make_unique<table_bfd>(std::move(symbols), machine);
}

std::map<u64, saved_symbol> vector_page_symbols()
{
    std::map<u64, saved_symbol> symbols;
    for (const symbol& helper : {symbol{link_address(0xf60), 0x40, "__kuser_cmpxchg64"},
                                 symbol{link_address(0xfa0), 0x20, "__kuser_memory_barrier"},
                                 symbol{link_address(0xfc0), 0x20, "__kuser_cmpxchg"},
                                 symbol{link_address(0xfe0), 0x1c, "__kuser_get_tls"}})
        symbols[helper.start.value] = {helper};
    return symbols;
}

} // namespace op
