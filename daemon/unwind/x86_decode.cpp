// Splits x86-64 instructions into their fields, by the opcode maps of Intel's manual (volume 2, appendix A).
#include "daemon/unwind/x86_decode.h"

#include "libutil++/arch/encoding.h"

namespace op::x86 {
namespace {

// What follows each opcode. A row has 16 opcodes.
//     .  nothing                  m  a ModRM byte, with its SIB byte and displacement
//     b  1 byte                   B  ModRM, and 1 byte
//     z  4 bytes, or 2 after 66   Z  ModRM, and those
//     v  8 with REX.W, else as z  t  ModRM, and for `test` 1 byte
//     w  2 bytes                  T  ModRM, and for `test` as z
//     d  4 bytes                  p  it is a prefix
//     q  8 bytes                  x  it is an escape, or not known
constexpr std::string_view one_byte_operands = "mmmmbzxxmmmmbzxx" // 00
                                               "mmmmbzxxmmmmbzxx" // 10
                                               "mmmmbzpxmmmmbzpx" // 20
                                               "mmmmbzpxmmmmbzpx" // 30
                                               "pppppppppppppppp" // 40
                                               "................" // 50
                                               "xxxmppppzZbB...." // 60
                                               "bbbbbbbbbbbbbbbb" // 70
                                               "BZxBmmmmmmmmmmmm" // 80
                                               "..........x....." // 90
                                               "qqqq....bz......" // a0
                                               "bbbbbbbbvvvvvvvv" // b0
                                               "BBw.xxBZx.w..bx." // c0
                                               "mmmmxxx.mmmmmmmm" // d0
                                               "bbbbbbbbddxb...." // e0
                                               "p.pp..tT......mm";
constexpr std::string_view two_byte_operands = "mmmmx.....x.xm.x" // 0f 00
                                               "mmmmmmmmmmmmmmmm" // 0f 10
                                               "xxxxxxxxmmmmmmmm" // 0f 20
                                               "......x.xxxxxxxx" // 0f 30
                                               "mmmmmmmmmmmmmmmm" // 0f 40
                                               "mmmmmmmmmmmmmmmm" // 0f 50
                                               "mmmmmmmmmmmmmmmm" // 0f 60
                                               "BBBBmmm.mmmmmmmm" // 0f 70
                                               "dddddddddddddddd" // 0f 80
                                               "mmmmmmmmmmmmmmmm" // 0f 90
                                               "xx.mBmxxxx.mBmmm" // 0f a0
                                               "mmmmmmmmmmBmmmmm" // 0f b0
                                               "mmBmBBBm........" // 0f c0
                                               "mmmmmmmmmmmmmmmm" // 0f d0
                                               "mmmmmmmmmmmmmmmm" // 0f e0
                                               "mmmmmmmmmmmmmmmm";
static_assert(one_byte_operands.size() == 256 && two_byte_operands.size() == 256);

constexpr size_t longest_encoding = 15;
constexpr instruction_encoding rex_prefix{0xf0, 0x40};
constexpr int rex_b = 0, rex_x = 1, rex_r = 2, rex_w = 3; // its bits
constexpr u8 operand_size_prefix = 0x66;
constexpr u8 escape = 0x0f, escape_38 = 0x38, escape_3a = 0x3a;
constexpr u8 short_vex = 0xc5, long_vex = 0xc4, evex = 0x62;

/// All functions throw where the code ends too early.
class field_reader {
public:
    field_reader(std::string_view code, bool is_32_bit) : in_(code), size_(code.size()), is_32_bit_(is_32_bit)
    {
    }

    std::optional<x86_instruction> read()
    {
        const char operands = read_opcode(skip_prefixes());
        if (operands == 'x')
            return std::nullopt;
        found_.is_wide = has_bit(rex_, rex_w);
        found_.opcode_register = extended(bit_field(found_.opcode, 2, 0), rex_b);
        if (std::string_view("mBZtT").find(operands) != std::string_view::npos)
            read_modrm();
        found_.immediate = read_signed(size_of_immediate(operands));
        found_.size = static_cast<u8>(size_ - in_.left());
        return found_;
    }

private:
    u8 extended(u32 field, int rex_bit) const
    {
        return static_cast<u8>(has_bit(rex_, rex_bit) ? field + 8 : field);
    }

    /// In 32-bit code the REX prefixes are inc and dec, and an absolute address has 4 bytes.
    char operands_of(u8 opcode) const
    {
        const char letter = one_byte_operands[opcode];
        if (is_32_bit_ && rex_prefix.matches(opcode))
            return '.';
        return is_32_bit_ && letter == 'q' ? 'd' : letter;
    }

    /// Gives the first byte that is no prefix.
    u8 skip_prefixes()
    {
        u8 byte = in_.get<u8>();
        for (; operands_of(byte) == 'p'; byte = in_.get<u8>()) {
            rex_ = rex_prefix.matches(byte) ? byte : 0; // it counts only as the last one
            has_short_operands_ = has_short_operands_ || byte == operand_size_prefix;
        }
        return byte;
    }

    /// This and the next give the opcode's letter.
    char read_opcode(u8 first)
    {
        using enum x86_instruction::opcode_map;
        if (first == short_vex || first == long_vex || first == evex)
            return read_vector_opcode(first);
        found_.opcode = first;
        if (first != escape)
            return operands_of(first);
        const u8 next = in_.get<u8>();
        found_.map = two_bytes;
        found_.opcode = next;
        if (next != escape_38 && next != escape_3a)
            return two_byte_operands[next];
        found_.map = three_bytes;
        found_.opcode = in_.get<u8>();
        return next == escape_3a ? 'B' : 'm';
    }

    char read_vector_opcode(u8 prefix)
    {
        // By the number that the prefix gives the map. Number 1 stands for the escape 0f.
        constexpr std::string_view operands_by_map = "xxmBxmmx";
        const u8 first = in_.get<u8>();
        const u32 map = prefix == short_vex ? 1 : bit_field(first, 2, 0);
        if (prefix != short_vex)
            in_.skip(prefix == evex ? 2 : 1);
        found_.map = x86_instruction::opcode_map::vector;
        found_.opcode = in_.get<u8>();
        return map == 1 ? two_byte_operands[found_.opcode] : operands_by_map[map];
    }

    void read_modrm()
    {
        constexpr u32 register_mode = 3, sib_follows = 4, no_index = 4, no_base = 5;
        constexpr size_t displacement_size_by_mode[] = {0, 1, 4};
        const u8 modrm = in_.get<u8>();
        const u32 mode = bit_field(modrm, 7, 6);
        u32 base = bit_field(modrm, 2, 0);
        found_.reg = extended(bit_field(modrm, 5, 3), rex_r);
        if (mode == register_mode) {
            found_.direct = extended(base, rex_b);
            return;
        }
        bool has_index = false;
        if (base == sib_follows) {
            const u8 sib = in_.get<u8>();
            base = bit_field(sib, 2, 0);
            has_index = extended(bit_field(sib, 5, 3), rex_x) != no_index;
        }
        const bool has_base = mode != 0 || base != no_base;
        found_.displacement = read_signed(has_base ? displacement_size_by_mode[mode] : sizeof(u32));
        if (has_base && !has_index)
            found_.base = extended(base, rex_b);
    }

    size_t size_of_immediate(char operands) const
    {
        const size_t of_z = has_short_operands_ && !found_.is_wide ? sizeof(u16) : sizeof(u32);
        const bool is_test = bit_field(found_.reg, 2, 0) <= 1;
        switch (operands) {
        case 'b':
        case 'B':
            return sizeof(u8);
        case 'w':
            return sizeof(u16);
        case 'd':
            return sizeof(u32);
        case 'q':
            return sizeof(u64);
        case 'z':
        case 'Z':
            return of_z;
        case 'v':
            return found_.is_wide ? sizeof(u64) : of_z;
        case 't':
            return is_test ? sizeof(u8) : 0;
        case 'T':
            return is_test ? of_z : 0;
        default:
            return 0;
        }
    }

    i64 read_signed(size_t size)
    {
        const std::string_view bytes = in_.take(size);
        if (size == sizeof(u64))
            return byte_reader(bytes).get<i64>();
        u32 value = 0;
        for (size_t i = 0; i < size; ++i)
            value |= u32{static_cast<u8>(bytes[i])} << (8 * i);
        return size == 0 ? 0 : sign_extended(value, static_cast<int>(8 * size));
    }

    byte_reader in_;
    size_t size_;
    bool is_32_bit_;
    x86_instruction found_;
    u8 rex_ = 0;
    bool has_short_operands_ = false;
};

std::optional<x86_instruction> read_fields(std::string_view code, bool is_32_bit)
{
    try {
        return field_reader(code.substr(0, longest_encoding), is_32_bit).read();
    } catch (const error&) {
        return std::nullopt;
    }
}

} // namespace
} // namespace op::x86

namespace op {

std::optional<x86_instruction> decode_x86_64(std::string_view code)
{
    return x86::read_fields(code, false);
}

std::optional<x86_instruction> decode_x86_32(std::string_view code)
{
    return x86::read_fields(code, true);
}

} // namespace op
