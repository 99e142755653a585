#include "daemon/unwind/cfi_row.h"

#include "libutil++/elf/cfi_codes.h"

#include <vector>

namespace op {

using namespace cfi_codes;

namespace {

/// Compilers remember one state at a time.
constexpr size_t most_remembered_rows = 64;

/// Three instructions have their first operand in the low bits of the opcode.
constexpr u8 packed_operand_mask = 0x3f;
constexpr u8 aarch64_negate_ra_state_with_pc = 0x2c; // older headers lack it

/// The instructions of DWARF 5, section 6.4.2. All its functions throw if those are damaged.
class cfi_interpreter {
public:
    cfi_interpreter(const frame_description& fde, u8 stack_pointer) : fde_(fde), in_(fde.instructions)
    {
        row_.cfa_register = stack_pointer;
    }

    found_row run_to(link_address address)
    {
        while (position() < fde_.initial_size)
            change_row(in_.get<u8>());
        initial_ = row_;

        // These count from the function's start, so that nothing overflows.
        const u64 wanted = address - fde_.start;
        u64 start = 0;
        u64 end = fde_.size;
        while (!in_.done() && !is_past_limits_) {
            const u8 opcode = in_.get<u8>();
            const std::optional<u64> distance = take_advance(opcode, start);
            if (!distance) {
                change_row(opcode);
            } else if (*distance <= wanted - start) {
                start += *distance;
            } else {
                end = start + std::min(*distance, fde_.size - start);
                break;
            }
        }
        if (is_past_limits_)
            return {found_row::outcome::past_limits, address, fde_.start + fde_.size};
        return {found_row::outcome::found, fde_.start + start, fde_.start + end, row_};
    }

private:
    using column_kind = cfi_row::column::kind;

    size_t position() const { return fde_.instructions.size() - in_.left(); }
    u64 take_unsigned_offset() { return in_.varint() * fde_.data_alignment; }
    u64 take_signed_offset() { return take_signed_varint(in_) * fde_.data_alignment; }

    size_t take_expression()
    {
        const size_t start = position();
        in_.skip(in_.varint());
        return start;
    }

    /// The size of the current row, if the instruction ends it.
    std::optional<u64> take_advance(u8 opcode, u64 row_start)
    {
        if ((opcode & ~packed_operand_mask) == DW_CFA_advance_loc)
            return (opcode & packed_operand_mask) * fde_.code_alignment;
        switch (opcode) {
        case DW_CFA_advance_loc1:
            return in_.get<u8>() * fde_.code_alignment;
        case DW_CFA_advance_loc2:
            return in_.get<u16>() * fde_.code_alignment;
        case DW_CFA_advance_loc4:
            return in_.get<u32>() * fde_.code_alignment;
        case DW_CFA_set_loc:
            return link_address(fde_.addresses.take(in_, fde_.end_position - in_.left())) -
                   (fde_.start + row_start);
        default:
            return std::nullopt;
        }
    }

    void set_column(u64 reg, cfi_row::column rule)
    {
        if (reg < row_.columns.size())
            row_.columns[static_cast<size_t>(reg)] = rule;
    }

    void restore_column(u64 reg)
    {
        if (reg < row_.columns.size())
            set_column(reg, initial_.columns[static_cast<size_t>(reg)]);
    }

    /// For the instructions whose first operand is the register that they describe.
    cfi_row::column take_column(u8 opcode)
    {
        switch (opcode) {
        case DW_CFA_undefined:
            return {column_kind::undefined};
        case DW_CFA_same_value:
            return {column_kind::same_value};
        case DW_CFA_offset_extended:
            return {column_kind::at_offset, take_unsigned_offset()};
        case DW_CFA_offset_extended_sf:
            return {column_kind::at_offset, take_signed_offset()};
        case DW_CFA_GNU_negative_offset_extended:
            return {column_kind::at_offset, -take_unsigned_offset()};
        case DW_CFA_val_offset:
            return {column_kind::is_offset, take_unsigned_offset()};
        case DW_CFA_val_offset_sf:
            return {column_kind::is_offset, take_signed_offset()};
        case DW_CFA_register:
            return {column_kind::in_register, in_.varint()};
        case DW_CFA_expression:
            return {column_kind::at_expression, take_expression()};
        case DW_CFA_val_expression:
            return {column_kind::is_expression, take_expression()};
        default:
            fail("unknown call frame instruction");
        }
    }

    void take_cfa_register()
    {
        row_.cfa_register = in_.varint();
        row_.cfa_expression.reset();
    }

    /// False if the instruction is not about the CFA.
    bool change_cfa(u8 opcode)
    {
        switch (opcode) {
        case DW_CFA_def_cfa:
            take_cfa_register();
            row_.cfa_offset = in_.varint();
            return true;
        case DW_CFA_def_cfa_sf:
            take_cfa_register();
            row_.cfa_offset = take_signed_offset();
            return true;
        case DW_CFA_def_cfa_register:
            take_cfa_register();
            return true;
        case DW_CFA_def_cfa_offset:
            row_.cfa_offset = in_.varint();
            return true;
        case DW_CFA_def_cfa_offset_sf:
            row_.cfa_offset = take_signed_offset();
            return true;
        case DW_CFA_def_cfa_expression:
            row_.cfa_expression = take_expression();
            return true;
        default:
            return false;
        }
    }

    void remember_row()
    {
        if (remembered_.size() == most_remembered_rows)
            is_past_limits_ = true;
        else
            remembered_.push_back(row_);
    }

    void restore_row()
    {
        if (remembered_.empty())
            fail("no state was remembered");
        row_ = remembered_.back();
        remembered_.pop_back();
    }

    void change_row(u8 opcode)
    {
        const u8 packed_register = opcode & packed_operand_mask;
        if ((opcode & ~packed_operand_mask) == DW_CFA_offset)
            return set_column(packed_register, {column_kind::at_offset, take_unsigned_offset()});
        if ((opcode & ~packed_operand_mask) == DW_CFA_restore)
            return restore_column(packed_register);
        if (change_cfa(opcode))
            return;
        switch (opcode) {
        case DW_CFA_restore_extended:
            return restore_column(in_.varint());
        case DW_CFA_remember_state:
            return remember_row();
        case DW_CFA_restore_state:
            return restore_row();
        case DW_CFA_GNU_args_size: // only for exception handlers
            in_.varint();
            return;
        case DW_CFA_AARCH64_negate_ra_state: // the unwinder strips every return address of its signature
        case aarch64_negate_ra_state_with_pc:
        case DW_CFA_nop:
            return;
        default:
            const u64 reg = in_.varint();
            return set_column(reg, take_column(opcode));
        }
    }

    const frame_description& fde_;
    byte_reader in_;
    cfi_row row_;
    cfi_row initial_; ///< as the CIE's instructions leave it
    std::vector<cfi_row> remembered_;
    bool is_past_limits_ = false;
};

} // namespace

found_row find_cfi_row(const frame_description& fde, link_address address, u8 stack_pointer)
{
    if (fde.is_too_long)
        return {found_row::outcome::past_limits, fde.start, fde.start + fde.size};
    try {
        return cfi_interpreter(fde, stack_pointer).run_to(address);
    } catch (const error&) {
        return {};
    }
}

} // namespace op
