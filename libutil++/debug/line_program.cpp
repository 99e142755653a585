#include "libutil++/debug/line_program.h"

#include "libutil++/debug/dwarf_entries.h"
#include "libutil++/debug/line_header.h"

#include <dwarf.h>

namespace op {
namespace {

/// The rows of one contiguous run of code. The last one has `ends_sequence` set.
using row_sequence = std::vector<line_program::row>;

/// Signed LEB128, modulo 2^32, which is all that a line number needs.
u32 take_line_advance(byte_reader& in)
{
    const size_t left_before = in.left();
    u64 value = in.varint();
    const size_t width = leb128::bits_per_byte * (left_before - in.left());
    const bool needs_sign_extension = width < 64 && (value >> (width - 1) & 1) != 0;
    if (needs_sign_extension)
        value |= UINT64_MAX << width;
    return static_cast<u32>(value);
}

/// The state machine of DWARF 5, section 6.2, with only the registers that a row keeps.
class line_state_machine {
public:
    /// Adds each sequence to `sequences` as soon as it is complete.
    line_state_machine(const line_header& header, bool is_relocatable, std::vector<row_sequence>& sequences)
        : header_(header), in_(header.opcodes), is_relocatable_(is_relocatable), sequences_(sequences)
    {
    }

    /// Throws if the program is cut short.
    void run()
    {
        while (!in_.done()) {
            const u8 opcode = in_.get<u8>();
            if (opcode >= header_.opcode_base)
                run_special(opcode);
            else if (opcode == extended_opcode_escape)
                run_extended(in_.part(in_.varint()));
            else
                run_standard(opcode);
        }
    }

private:
    static constexpr u8 extended_opcode_escape = 0;
    static constexpr u8 highest_special_opcode = 255;
    static constexpr line_program::row initial_registers{
        .address = 0, .file = 1, .line = 1, .ends_sequence = false};

    u64 address_advance_of(u8 special_opcode) const
    {
        const u64 instructions = (special_opcode - header_.opcode_base) / header_.line_range;
        return instructions * header_.minimum_instruction_length;
    }

    /// A special opcode advances both the address and the line, and adds a row.
    void run_special(u8 opcode)
    {
        const int line_advance = header_.line_base + (opcode - header_.opcode_base) % header_.line_range;
        registers_.address += address_advance_of(opcode);
        registers_.line += static_cast<u32>(line_advance);
        sequence_.push_back(registers_);
    }

    void run_standard(u8 opcode)
    {
        switch (opcode) {
        case DW_LNS_copy:
            sequence_.push_back(registers_);
            break;
        case DW_LNS_advance_pc:
            registers_.address += in_.varint() * header_.minimum_instruction_length;
            break;
        case DW_LNS_advance_line:
            registers_.line += take_line_advance(in_);
            break;
        case DW_LNS_set_file:
            registers_.file = static_cast<u32>(in_.varint());
            break;
        case DW_LNS_const_add_pc:
            registers_.address += address_advance_of(highest_special_opcode);
            break;
        case DW_LNS_fixed_advance_pc:
            registers_.address += in_.get<u16>();
            break;
        default:
            skip_operands_of(opcode);
        }
    }

    void skip_operands_of(u8 standard_opcode)
    {
        const auto count = static_cast<u8>(header_.standard_opcode_lengths[standard_opcode - 1U]);
        for (u8 skipped = 0; skipped < count; ++skipped)
            in_.varint();
    }

    void run_extended(byte_reader instruction)
    {
        if (instruction.done())
            return;
        const u8 opcode = instruction.get<u8>();
        if (opcode == DW_LNE_set_address)
            registers_.address =
                instruction.left() == sizeof(u64) ? instruction.get<u64>() : instruction.get<u32>();
        else if (opcode == DW_LNE_end_sequence)
            end_sequence();
    }

    void end_sequence()
    {
        sequence_.push_back({.address = registers_.address, .file = 0, .line = 0, .ends_sequence = true});
        const u64 start = sequence_.front().address;
        const bool covers_code = start < registers_.address;
        if (covers_code && !is_discarded_address(start, is_relocatable_))
            sequences_.push_back(sequence_);
        sequence_.clear();
        registers_ = initial_registers;
    }

    const line_header& header_;
    byte_reader in_;
    bool is_relocatable_;
    std::vector<row_sequence>& sequences_;
    line_program::row registers_ = initial_registers;
    row_sequence sequence_;
};

} // namespace

line_program::line_program(byte_reader bytes, bool is_relocatable)
{
    std::vector<row_sequence> sequences;
    try {
        line_header header = read_line_header(bytes);
        file_md5s_ = std::exchange(header.file_md5s, {});
        line_state_machine(header, is_relocatable, sequences).run();
    } catch (const error&) { // the sequences that were complete still hold
    }
    std::stable_sort(sequences.begin(), sequences.end(),
                     [](const row_sequence& left, const row_sequence& right) {
                         return left.front().address < right.front().address;
                     });
    for (const row_sequence& sequence : sequences) {
        // Functions that the linker folded into one copy have overlapping sequences. The first is kept.
        const bool overlaps_previous = !rows_.empty() && sequence.front().address < rows_.back().address;
        if (!overlaps_previous)
            rows_.insert(rows_.end(), sequence.begin(), sequence.end());
    }
}

std::optional<line_program::row> line_program::find(u64 address) const
{
    const auto next = std::ranges::upper_bound(rows_, address, {}, &row::address);
    if (next == rows_.begin() || std::prev(next)->ends_sequence)
        return std::nullopt;
    return *std::prev(next);
}

std::optional<line_program::row> line_program::first_with_line(u64 start, u64 end) const
{
    auto candidate = std::ranges::lower_bound(rows_, start, {}, &row::address);
    for (; candidate != rows_.end() && candidate->address < end; ++candidate)
        if (candidate->line != 0)
            return *candidate;
    return std::nullopt;
}

std::string line_program::md5_of_file(u64 number) const
{
    return number < file_md5s_.size() ? file_md5s_[static_cast<size_t>(number)] : "";
}

} // namespace op
