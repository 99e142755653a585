// Runs EHABI unwind instructions. They undo a prologue by moving a virtual stack pointer, vsp, which starts
// at sp and ends at the CFA.
#include "daemon/unwind/arm_exidx.h"
#include "libutil++/arch/arm.h"
#include "libutil++/arch/table.h"

namespace op::arm::ehabi {
namespace {

// The first byte of each instruction. `next` is the byte after it.
constexpr instruction_encoding add_to_vsp{0xc0, 0x00};        // 00nnnnnn: vsp += 4 * (n + 1)
constexpr instruction_encoding subtract_from_vsp{0xc0, 0x40}; // 01nnnnnn: vsp -= 4 * (n + 1)
constexpr instruction_encoding pop_r4_to_r15{0xf0, 0x80};     // 1000mmmm next: by a mask of 12 bits
constexpr instruction_encoding set_vsp{0xf0, 0x90};           // 1001nnnn: vsp = rn
constexpr instruction_encoding pop_from_r4{0xf0, 0xa0};       // 1010Lnnn: r4 to r(4 + n), and lr if L
constexpr u8 finish = 0xb0;
constexpr u8 pop_r0_to_r3 = 0xb1;                                // by the mask in `next`
constexpr u8 add_much_to_vsp = 0xb2;                             // vsp += 0x204 + 4 * ULEB128
constexpr u8 pop_doubles_with_pad = 0xb3;                        // `next` is sssscccc: c + 1 registers
constexpr instruction_encoding pop_doubles{0xfe, 0xc8};          // the same, without the pad word of fstmfdx
constexpr instruction_encoding pop_from_d8_with_pad{0xf8, 0xb8}; // 10111nnn: d8 to d(8 + n)
constexpr instruction_encoding pop_from_d8{0xf8, 0xd0};          // 11010nnn

/// Builds a rule. Until the end, vsp = registers[base] + offset, and saved slots count from that base too.
class interpreter {
public:
    /// False if the function cannot be unwound. Throws if an operand is missing.
    bool run(u8 opcode, byte_reader& operands)
    {
        if (pop_r4_to_r15.matches(opcode))
            return pop((bit_field(opcode, 3, 0) << 8 | operands.get<u8>()) << 4);
        if (opcode == pop_r0_to_r3)
            return pop(bit_field(operands.get<u8>(), 3, 0));
        if (pop_from_r4.matches(opcode)) {
            const u32 count = bit_field(opcode, 2, 0) + 1;
            return pop(((1U << count) - 1) << 4 | bit_field(opcode, 3, 3) << lr);
        }
        if (set_vsp.matches(opcode)) {
            rule_.base = static_cast<u8>(bit_field(opcode, 3, 0));
            rule_.offset = 0;
            return rule_.saved.empty(); // a rule has one base, so earlier slots could not be expressed
        }
        const std::optional<i64> distance = distance_moved_by(opcode, operands);
        rule_.offset += distance.value_or(0);
        return distance.has_value();
    }

    /// CFA = vsp; each popped register = *(CFA + its slot - vsp).
    unwind_rule result() const
    {
        unwind_rule rule = rule_;
        for (register_rule& saved : rule.saved)
            saved.offset -= rule.offset;
        return rule;
    }

private:
    /// For each register in the mask, lowest first: register = *vsp; vsp += 4. An empty mask means "refuse to
    /// unwind".
    bool pop(u32 mask)
    {
        for (u8 reg = 0; reg < register_count; ++reg) {
            if (!has_bit(mask, reg))
                continue;
            std::erase_if(rule_.saved, [&](const register_rule& earlier) { return earlier.reg == reg; });
            rule_.saved.push_back(saved_at(reg, rule_.offset));
            rule_.offset += word_size;
        }
        if (has_bit(mask, pc))
            rule_.return_column = pc;
        return mask != 0;
    }

    /// For the instructions that only move vsp. Floating-point registers are skipped, not restored.
    static std::optional<i64> distance_moved_by(u8 opcode, byte_reader& operands)
    {
        constexpr i64 double_size = 8, pad_size = word_size;
        constexpr i64 least_of_much = 0x204;
        constexpr u64 believable_words = 0xffffff; // a mask that keeps a corrupt operand from overflowing
        const auto count_in = [](u8 byte, int high_bit) { return i64{bit_field(byte, high_bit, 0)} + 1; };
        if (add_to_vsp.matches(opcode))
            return count_in(opcode, 5) * word_size;
        if (subtract_from_vsp.matches(opcode))
            return -count_in(opcode, 5) * word_size;
        if (opcode == add_much_to_vsp)
            return least_of_much + static_cast<i64>(operands.varint() & believable_words) * word_size;
        if (opcode == pop_doubles_with_pad)
            return count_in(operands.get<u8>(), 3) * double_size + pad_size;
        if (pop_doubles.matches(opcode))
            return count_in(operands.get<u8>(), 3) * double_size;
        if (pop_from_d8_with_pad.matches(opcode))
            return count_in(opcode, 2) * double_size + pad_size;
        if (pop_from_d8.matches(opcode))
            return count_in(opcode, 2) * double_size;
        return std::nullopt;
    }

    unwind_rule rule_ = entry_rule(arm_architecture);
};

} // namespace
} // namespace op::arm::ehabi

namespace op {

std::optional<unwind_rule> run_exidx_instructions(std::string_view instructions)
{
    arm::ehabi::interpreter machine;
    try {
        for (byte_reader in(instructions); !in.done();) {
            const u8 opcode = in.get<u8>();
            if (opcode == arm::ehabi::finish)
                break;
            if (!machine.run(opcode, in))
                return std::nullopt;
        }
    } catch (const error&) {
        return std::nullopt;
    }
    return machine.result();
}

} // namespace op
