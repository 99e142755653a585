#include "daemon/unwind/arm_walk.h"

#include "daemon/unwind/arm_decode.h"

#include <map>

namespace op {
namespace {

constexpr u8 arm_sp = 13, arm_lr = 14, arm_pc = 15;

/// The machine along the walk, in terms of its state at the start.
struct walk_state {
    struct origin {
        enum { in_register, on_stack, lost } where;
        i64 at; ///< a register, or an offset from the first sp
    };
    i64 sp = 0;
    std::optional<i64> fp;
    std::array<origin, 16> regs{};
    std::map<i64, origin> pushed;

    origin load(i64 slot) const
    {
        const auto found = pushed.find(slot);
        return found != pushed.end() ? found->second : origin{origin::on_stack, slot};
    }

    void push(i64 mask)
    {
        for (size_t reg = 16; reg-- > 0;)
            if ((mask >> reg & 1) != 0)
                pushed[sp -= 4] = regs[reg];
    }

    void pop(i64 mask)
    {
        for (size_t reg = 0; reg < 16; ++reg) {
            if ((mask >> reg & 1) != 0) {
                regs[reg] = load(sp);
                sp += 4;
            }
        }
    }

    /// The rule if the function returned now, to the address in `target`.
    std::optional<unwind_rule> on_return(u8 target)
    {
        regs[arm_lr] = regs[target];
        if (regs[arm_lr].where == origin::lost || sp < 0)
            return std::nullopt;
        unwind_rule rule = entry_rule(cpu_type::arm, sp);
        for (u8 reg = 4; reg <= arm_lr; ++reg) {
            if (regs[reg].where == origin::on_stack && reg != arm_sp)
                rule.saved.push_back({reg, register_rule::kind::at_offset, regs[reg].at - sp});
            else if (regs[reg].where == origin::in_register && regs[reg].at != reg)
                rule.saved.push_back({reg, register_rule::kind::in_register, regs[reg].at});
        }
        return rule;
    }

    /// The rule if `body` holds now.
    std::optional<unwind_rule> on_call(const unwind_rule& body)
    {
        if (body.base != arm_sp && !fp)
            return body;
        sp = (body.base == arm_sp ? sp : *fp) + body.offset;
        for (const register_rule& saved : body.saved)
            regs[saved.reg] = load(sp + saved.offset);
        return on_return(body.return_column);
    }
};

arm_instruction instruction_at(const code_reader& code, u64 address, bool thumb)
{
    const auto first = read_code<u16>(code, address);
    const u16 rest = read_code<u16>(code, address + 2).value_or(0);
    if (!first)
        return {arm_instruction::kind::unknown};
    return thumb ? decode_thumb(*first, rest) : decode_arm(u32{rest} << 16 | *first);
}

} // namespace

std::optional<unwind_rule> walk_arm_code(const arm_image& image, link_address start, bool lr_is_live)
{
    constexpr int most_steps = 600;
    walk_state state;
    for (size_t reg = 0; reg < 16; ++reg)
        state.regs[reg] = {walk_state::origin::in_register, static_cast<i64>(reg)};
    if (!lr_is_live)
        state.regs[arm_lr].where = walk_state::origin::lost;
    const bool thumb = looks_like_thumb(start, image.code);
    u64 at = start.value;
    i64 conditional = 0;
    for (int step = 0; step < most_steps; ++step) {
        if (image.is_plt(link_address(at))) // a tail call
            return state.on_return(arm_lr);
        const arm_instruction next = instruction_at(image.code, at, thumb);
        const u64 here = std::exchange(at, at + next.size);
        if (conditional > 0 && conditional-- != 0)
            continue;
        switch (next.what) {
            using enum arm_instruction::kind;
        case other:
            break;
        case if_then:
            conditional = next.value;
            break;
        case adjust_sp:
            state.sp += next.value;
            break;
        case set_fp:
            state.fp = state.sp + next.value;
            break;
        case load_lr:
            state.regs[arm_lr] = state.load(state.sp + next.value);
            break;
        case jump:
            at = (here + static_cast<u64>(next.value)) & UINT32_MAX;
            break;
        case push:
            state.push(next.value);
            break;
        case pop:
            state.pop(next.value);
            if ((next.value >> arm_pc & 1) != 0)
                return state.on_return(arm_pc);
            break;
        case return_to_lr:
            return state.on_return(arm_lr);
        case call:
            if (const auto body = image.index.find(link_address(here), image.code))
                return state.on_call(*body);
            state.regs[arm_lr].where = walk_state::origin::lost;
            break;
        case unknown:
            step = most_steps;
        }
    }
    // An endless loop or a switch: that is the function's body, if the stack has not moved on the way.
    const auto body = image.index.find(start, image.code);
    return body && body->base == arm_sp ? state.on_call(*body) : body;
}

} // namespace op
