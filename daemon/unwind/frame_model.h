#pragma once

#include "daemon/unwind/code_step.h"

namespace op {

/// The registers and the stack of a function while its code is followed forward. No value is known; the model
/// tracks each in terms of the registers and the stack at the start of the walk.
class frame_model {
public:
    struct value {
        enum class kind : u8 {
            lost,
            constant, ///< offset
            sum,      ///< base + offset
            loaded,   ///< *(base + offset)
        };
        kind what = kind::lost;
        u8 base = 0;
        i32 offset = 0;

        bool operator==(const value&) const = default;
    };
    /// What a register held at the start.
    static value original(u8 reg) { return {value::kind::sum, reg}; }

    frame_model(const architecture& cpu, const code_dialect& dialect);

    /// Applies an instruction's moves, and what its callee may overwrite.
    void apply(const code_step& step);
    void lose(u8 reg) { registers_[reg] = {}; }
    /// For a walk that starts where a call returns. The register with its result stays known.
    void start_after_call();

    const value& of(u8 reg) const { return registers_[reg]; }
    const value& sp() const { return registers_[cpu_->registers.sp]; }

    /// The rule for the start of the walk, if the function returns now.
    std::optional<unwind_rule> rule_on_return() const;

    // For a walk that started at the function's entry.

    /// The rule for the instruction that the walk has reached. It counts from fp if that points at a frame
    /// record, and otherwise from sp.
    std::optional<unwind_rule> rule_here() const;
    /// Whether fp points at the caller's fp and the return address.
    bool has_frame_record() const;
    /// The bytes that the function has taken from the stack, if they are known.
    std::optional<i64> frame_size() const;

private:
    struct slot {
        value address; ///< a sum
        value content;
    };
    bool is_preserved(u8 reg) const;
    value address_in(u8 base, i64 offset) const;
    value load(value address) const;
    void store(value address, u8 reg);
    value result_of(const register_move& move) const;
    void lose_scratch_registers();
    std::optional<register_rule> place_of_original(u8 reg, i64 cfa) const;

    const architecture* cpu_;
    const code_dialect* dialect_;
    std::array<value, column_count> registers_;
    std::vector<slot> written_;
};

} // namespace op
