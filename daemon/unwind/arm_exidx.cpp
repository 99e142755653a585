#include "daemon/unwind/arm_exidx.h"

#include "libutil++/arch/table.h"

namespace op {
namespace {

/// A 31-bit offset from the word's own address.
u32 prel31_target(u64 address, u32 word)
{
    return static_cast<u32>(address) + static_cast<u32>(static_cast<i32>(word << 1) >> 1);
}

void append_bytes(std::string& out, u32 word, int count)
{
    for (int i = count - 1; i >= 0; --i)
        out += static_cast<char>(word >> (8 * i));
}

std::optional<std::string> instructions_at(u64 address, u32 word, const code_reader& code)
{
    constexpr u32 compact = 0x80000000;
    if (word == 1) // EXIDX_CANTUNWIND
        return std::nullopt;
    if ((word & compact) == 0) {
        address = prel31_target(address, word);
        word = read_code<u32>(code, address).value_or(0);
    }
    std::string instructions;
    u32 more = 0;
    if ((word & compact) == 0) { // a personality routine's address; GCC's data follows it
        word = read_code<u32>(code, address += 4).value_or(0);
        more = word >> 24;
        append_bytes(instructions, word, 3);
    } else if (word >> 24 == 0x80) {
        append_bytes(instructions, word, 3);
    } else {
        more = word >> 16 & 0xff;
        append_bytes(instructions, word, 2);
    }
    for (; more != 0; --more) {
        const auto next = read_code<u32>(code, address += 4);
        if (!next)
            return std::nullopt;
        append_bytes(instructions, *next, 4);
    }
    return instructions;
}

/// The virtual stack pointer is rule.base + rule.offset; saved offsets are from the base until the end.
bool run_exidx_instruction(u8 first, byte_reader& in, unwind_rule& rule)
{
    const auto pop = [&](u32 mask) {
        for (u8 reg = 0; reg < 16; ++reg) {
            if ((mask >> reg & 1) == 0)
                continue;
            std::erase_if(rule.saved, [&](auto& earlier) { return earlier.reg == reg; });
            rule.saved.push_back({reg, register_rule::kind::at_offset, rule.offset});
            rule.offset += 4;
            rule.return_column = reg == 15 ? 15 : rule.return_column;
        }
        return mask != 0;
    };
    if (first < 0x80) {
        rule.offset += (first < 0x40 ? 1 : -1) * i64{(first & 0x3f) * 4 + 4};
    } else if (first < 0x90) {
        return pop(((first & 0xfU) << 8 | in.get<u8>()) << 4);
    } else if (first < 0xa0) { // vsp = r[n]
        rule.base = first & 0xf;
        rule.offset = 0;
        return rule.saved.empty();
    } else if (first < 0xb0) {
        return pop(((2U << (first & 7)) - 1) << 4 | ((first & 8) != 0 ? 1U << 14 : 0));
    } else if (first == 0xb1) {
        return pop(in.get<u8>() & 0xfU);
    } else if (first == 0xb2) {
        rule.offset += 0x204 + static_cast<i64>((in.varint() & 0xffffff) << 2);
    } else if (first == 0xb3 || first == 0xc8 || first == 0xc9) { // floating-point registers
        rule.offset += (in.get<u8>() & 0xf) * 8 + 8 + (first == 0xb3 ? 4 : 0);
    } else if ((first & 0xf8) == 0xb8 || (first & 0xf8) == 0xd0) {
        rule.offset += (first & 7) * 8 + 8 + (first < 0xc0 ? 4 : 0);
    } else {
        return false;
    }
    return true;
}

} // namespace

std::optional<unwind_rule> run_exidx_instructions(std::string_view instructions)
{
    constexpr u8 finish = 0xb0;
    unwind_rule rule = entry_rule(arm_architecture);
    try {
        for (byte_reader in(instructions); !in.done();) {
            const u8 first = in.get<u8>();
            if (first == finish)
                break;
            if (!run_exidx_instruction(first, in, rule))
                return std::nullopt;
        }
    } catch (const error&) {
        return std::nullopt;
    }
    for (register_rule& saved : rule.saved)
        saved.offset -= rule.offset;
    return rule;
}

std::optional<unwind_rule> exidx_table::find(link_address address, const code_reader& code) const
{
    u64 low = 0, high = size / 8;
    while (low < high) {
        const u64 middle = low + (high - low) / 2;
        const u64 entry = start.value + 8 * middle;
        if (prel31_target(entry, read_code<u32>(code, entry).value_or(0)) <= address.value)
            low = middle + 1;
        else
            high = middle;
    }
    const u64 data = start.value + 8 * low - 4;
    const auto instructions =
        low != 0 ? instructions_at(data, read_code<u32>(code, data).value_or(1), code) : std::nullopt;
    return instructions ? run_exidx_instructions(*instructions) : std::nullopt;
}

} // namespace op
