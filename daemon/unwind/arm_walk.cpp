#include "daemon/unwind/arm_walk.h"

#include "daemon/unwind/arm_decode.h"
#include "libutil++/arch/table.h"

#include <deque>
#include <map>
#include <set>

namespace op {
namespace {

constexpr u8 arm_sp = 13, arm_lr = 14, arm_pc = 15;

using arm_kind = arm_instruction::kind;

bool leaves_path(const arm_instruction& i)
{
    const bool pops_pc = i.what == arm_kind::pop && (i.value >> arm_pc & 1) != 0;
    return pops_pc || i.what == arm_kind::jump || i.what == arm_kind::return_to_lr;
}

bool moves_stack(const arm_instruction& i)
{
    return i.what == arm_kind::push || i.what == arm_kind::pop || i.what == arm_kind::adjust_sp;
}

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
    bool has_popped_lr = false;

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
        unwind_rule rule = entry_rule(arm_architecture, sp);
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

/// Follows one path after another from a start, until one of them tells where the caller is.
class path_search {
public:
    path_search(const arm_image& image, link_address start, const walk_state& state)
        : image_(image), start_(start),
          thumb_(looks_like_thumb(start, image.code)), waiting_{{start.value, state}}
    {
    }

    std::optional<unwind_rule> run()
    {
        std::optional<walk_state> first_end;
        while (!waiting_.empty()) {
            path next = std::move(waiting_.back());
            waiting_.pop_back();
            if (auto rule = follow(next))
                return rule;
            if (!first_end)
                first_end = std::move(next.state);
        }
        // An endless loop or a switch: that is the function's body, if the stack has not moved on the way.
        const auto body = image_.index.find(start_, image_.code);
        return body && body->base == arm_sp && first_end ? first_end->on_call(*body) : body;
    }

private:
    struct path {
        u64 at;
        walk_state state;
        bool is_taken = false;     ///< its first instruction is conditional, and is executed
        bool follows_call = false; ///< it starts right behind one
    };

    std::optional<unwind_rule> follow(path& p)
    {
        constexpr size_t most_steps = 3000;
        i64 in_if_then = 0;
        bool skipped_stack_change = false;
        while (visited_.size() < most_steps) {
            if (image_.is_plt(link_address(p.at))) // a tail call
                return p.state.on_return(arm_lr);
            const bool is_taken = std::exchange(p.is_taken, false);
            if (!is_taken && !visited_.insert(p.at).second)
                break;
            const arm_instruction next = decode_at(image_.code, p.at, thumb_);
            const u64 here = std::exchange(p.at, p.at + next.size);
            const bool is_conditional = next.conditional || in_if_then > 0;
            in_if_then = next.what == arm_kind::if_then ? next.value : std::max<i64>(in_if_then - 1, 0);
            if (is_conditional && !is_taken) {
                // As in "popcc {r8}; bcc", a branch may share its condition with what was skipped.
                if (leaves_path(next) && !skipped_stack_change)
                    waiting_.push_back({here, p.state, true});
                skipped_stack_change = skipped_stack_change || (!leaves_path(next) && moves_stack(next));
                continue;
            }
            if (std::optional<unwind_rule> rule; !execute(next, here, p, rule))
                return rule;
        }
        return std::nullopt;
    }

    /// False where the path ends, with a rule or without.
    bool execute(const arm_instruction& next, u64 here, path& p, std::optional<unwind_rule>& rule)
    {
        walk_state& state = p.state;
        switch (next.what) {
            using enum arm_instruction::kind;
        case other:
        case if_then:
            return true;
        case adjust_sp:
            state.sp += next.value;
            return true;
        case set_fp:
            state.fp = state.sp + next.value;
            return true;
        case load_lr:
            state.regs[arm_lr] = state.load(state.sp + next.value);
            return true;
        case compute_lr:
            state.regs[arm_lr].where = walk_state::origin::lost;
            return true;
        case load_pair:
            state.regs[next.first] = state.load(state.sp + next.value);
            state.regs[next.second] = state.load(state.sp + next.value + 4);
            return true;
        case load_literal: // a path that runs on after a call that never returns must not take data for code
            visited_.insert((here & ~u64{3}) + static_cast<u64>(next.value));
            return true;
        case jump:
            p.at = (here + static_cast<u64>(next.value)) & UINT32_MAX;
            return true;
        case table_jump:
            p.at +=
                2 * u64{read_code<u16>(image_.code, p.at).value_or(0) & (next.value == 1 ? 0xffU : 0xffffU)};
            return true;
        case push:
            state.push(next.value);
            // Only another function's prologue would save a link register that has no meaning.
            return (next.value >> arm_lr & 1) == 0 || state.regs[arm_lr].where != walk_state::origin::lost;
        case pop:
            state.pop(next.value);
            state.has_popped_lr = (next.value >> arm_lr & 1) != 0;
            if (!leaves_path(next))
                return true;
            rule = state.on_return(arm_pc);
            return false;
        case indirect_jump: // only an epilogue tells a tail call from a switch
            rule = state.has_popped_lr ? state.on_return(arm_lr) : std::nullopt;
            return false;
        case return_to_lr:
            rule = state.on_return(arm_lr);
            return false;
        case call:
            if (const auto body = image_.index.find(link_address(here), image_.code)) {
                rule = state.on_call(*body);
                return false;
            }
            // The callee may never return, and what follows is then unrelated. So all other paths go first.
            state.regs[arm_lr].where = walk_state::origin::lost;
            waiting_.push_front({.at = p.at, .state = state, .follows_call = true});
            return false;
        case unknown: // likely the epilogue, so what lies behind a call could only be another function's
            std::erase_if(waiting_, [](const path& other) { return other.follows_call; });
            break;
        }
        return false;
    }

    const arm_image& image_;
    link_address start_;
    bool thumb_;
    std::deque<path> waiting_;
    std::set<u64> visited_;
};

} // namespace

std::optional<unwind_rule> walk_arm_code(const arm_image& image, link_address start, bool lr_is_live)
{
    walk_state state;
    for (size_t reg = 0; reg < 16; ++reg)
        state.regs[reg] = {walk_state::origin::in_register, static_cast<i64>(reg)};
    if (!lr_is_live)
        state.regs[arm_lr].where = walk_state::origin::lost;
    return path_search(image, start, state).run();
}

} // namespace op
