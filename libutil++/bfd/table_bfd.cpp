// The op_bfd for images that have no ELF file, only a table of names: kallsyms, JIT code and the vector page.
#include "libutil++/arch/architecture.h"
#include "libutil++/base/error.h"
#include "libutil++/bfd/disassembler.h"

#include <algorithm>
#include <iterator>

namespace op {
namespace {

/// The table's addresses of JIT code carry the code's generation in their top 16 bits.
std::string describe_jit_address(link_address target, link_address /*from*/)
{
    constexpr u64 address_bits = (u64{1} << 48) - 1;
    return strf("{:x}", target.value & address_bits);
}

/// The number of the innermost inlined call at that offset in a function.
u32 saved_call_at(const saved_inlining& inlining, u64 distance)
{
    const auto next = std::partition_point(inlining.ranges.begin(), inlining.ranges.end(),
                                           [&](const auto& range) { return range.distance <= distance; });
    return next == inlining.ranges.begin() ? 0 : std::prev(next)->call;
}

/// `frames` has the innermost line, and gets the calls that lead to it.
void add_saved_calls(std::vector<source_frame>& frames, const saved_inlining& inlining, u64 distance)
{
    // A damaged session must not lead in a circle, so the numbers have to fall.
    size_t highest_number = inlining.calls.size();
    for (u32 number = saved_call_at(inlining, distance); number != 0 && number <= highest_number;) {
        const saved_inlining::call& call = inlining.calls[number - 1];
        frames.back().function = call.function;
        frames.push_back({.where = call.site});
        highest_number = number - 1;
        number = call.caller;
    }
}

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
        const saved_symbol* entry = entry_at(address);
        return entry ? &entry->function : nullptr;
    }

    std::vector<source_frame> source_at(link_address address, bool with_inlines) override
    {
        const saved_symbol* entry = entry_at(address);
        if (!entry || entry->lines.empty())
            return {};
        // The first row also holds for any code before it.
        const u64 distance = address - entry->function.start;
        const auto next_row = std::partition_point(std::next(entry->lines.begin()), entry->lines.end(),
                                                   [&](const auto& row) { return row.first <= distance; });
        std::vector<source_frame> frames{source_frame{.where = std::prev(next_row)->second}};
        if (with_inlines)
            add_saved_calls(frames, entry->inlining, distance);
        return frames;
    }

    std::optional<source_frame> first_line_of(const symbol& function) override
    {
        const std::vector<source_frame> frames = source_at(function.start, /*with_inlines=*/true);
        return frames.empty() ? std::nullopt : std::optional(frames.back());
    }

    std::string code_of(const symbol& function) override
    {
        const saved_symbol* entry = entry_at(function.start);
        return entry ? entry->code : "";
    }

    std::vector<instruction> disassemble(const symbol& function, const std::string& options) override
    {
        const std::string bytes = code_of(function);
        if (bytes.empty())
            fail("the session holds its names and not its code");
        return disassemble_code({.machine = machine_,
                                 .is_64_bit = architecture_of_elf_machine(machine_).word_size == sizeof(u64),
                                 .start = function.start,
                                 .bytes = bytes,
                                 .options = options,
                                 .describe = describe_jit_address});
    }

private:
    const saved_symbol* entry_at(link_address address) const
    {
        const auto next = symbols_.upper_bound(address.value);
        if (next == symbols_.begin())
            return nullptr;
        const saved_symbol& entry = std::prev(next)->second;
        return entry.function.contains(address) ? &entry : nullptr;
    }

    std::map<u64, saved_symbol> symbols_; ///< by start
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
    for (const vector_page_layout::helper& helper : vector_page_architecture().vector_page->helpers)
        symbols[helper.offset].function = {link_address(helper.offset), helper.size, helper.name};
    return symbols;
}

} // namespace op
