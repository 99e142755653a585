#pragma once

#include "daemon/unwind/arm_decode.h"
#include "daemon/unwind/rule.h"
#include "libutil++/arch/arm.h"

#include <map>

namespace op {

/// The registers and the stack of a 32-bit ARM function while its code is followed forward. No value is
/// known; the model tracks only where each value was at the start of the walk. A rule that it gives is
/// therefore the rule for the instruction at which the walk started.
class arm_frame_model {
public:
    explicit arm_frame_model(bool lr_is_live);

    /// Applies what the instruction does to registers and the stack, and ignores the flow of control.
    void apply(const arm_instruction& instruction);
    /// For a call or a computation that overwrites lr.
    void lose_lr();
    bool is_lr_lost() const;
    /// Whether the latest pop restored lr, as one in an epilogue does.
    bool has_popped_lr() const { return has_popped_lr_; }

    /// The rule if the function returns now, to the address in this register:
    ///     CFA = the first sp + what it has moved; r4 to r12 and lr = where they came from; pc = lr.
    /// Nothing if the return address is lost, or sp is lower than at the start.
    std::optional<unwind_rule> rule_on_return(u8 return_register) const;
    /// The rule if `body`, from .ARM.exidx, holds now.
    std::optional<unwind_rule> rule_in_body(const unwind_rule& body) const;

private:
    /// Where a value was at the start of the walk.
    struct origin {
        enum class kind : u8 { in_register, on_stack, lost };
        kind where = kind::lost;
        i64 position = 0; ///< a register's number, or a slot
    };
    origin origin_of_slot(i64 slot) const;
    void push(u64 mask);
    void pop(u64 mask);

    // Slots, sp and fp are distances from the value of sp at the start.
    i64 sp_ = 0;
    std::optional<i64> fp_; ///< known only if the walk has seen it being set
    std::array<origin, arm::register_count> registers_{};
    std::map<i64, origin> pushed_; ///< the slots that were written during the walk
    bool has_popped_lr_ = false;
};

} // namespace op
