#include "daemon/unwind/return_search.h"

#include <algorithm>
#include <deque>
#include <map>

namespace op {
namespace {

/// Follows one path after another, until one of them returns.
///
/// A callee may never return, and the code after its call is then often the next function, whose return would
/// give a false rule. So paths with fewer calls come first. And the ABI has sp aligned at each call: a return
/// that implies otherwise is believed only if those callees return.
class return_search {
public:
    return_search(code_text& text, bool may_check_callees)
        : text_(text), may_check_callees_(may_check_callees)
    {
    }

    return_finding run(u64 start, bool interrupted)
    {
        path first{start, text_.new_model()};
        if (!interrupted) {
            first.frame.start_after_call();
            first.calls.push_back({first.frame.sp(), callee_before(start), start});
        }
        waiting_.push_back(std::move(first));
        while (!waiting_.empty() && !found_.rule) {
            path current = std::move(waiting_.back());
            waiting_.pop_back();
            follow(current);
        }
        if (!found_.rule)
            found_.rule = std::move(by_indirect_tail_call_);
        return found_;
    }

private:
    struct passed_call {
        frame_model::value sp;
        std::optional<u64> callee; ///< if the call is direct
        u64 return_address;
    };
    struct path {
        u64 address; ///< of its next instruction
        frame_model frame;
        std::vector<passed_call> calls = {};
        bool has_released_frame = false; ///< the last change of sp gave room back
    };

    std::optional<u64> callee_before(u64 return_address)
    {
        constexpr u64 size_on_x86 = 5;
        const u64 size = text_.dialect().alignment == 1 ? size_on_x86 : text_.dialect().alignment;
        const std::optional<placed_step> step = text_.at(return_address - size);
        const bool is_direct = step && step->then == code_step::flow::call && step->end() == return_address;
        return is_direct ? std::optional(step->target()) : std::nullopt;
    }

    void follow(path& current)
    {
        constexpr size_t most_instructions = 4000; // of all paths together
        while (visited_.size() < most_instructions) {
            if (text_.image().is_plt(link_address(current.address))) { // a tail call
                found_.rule = rule_at_end_of(current, true);
                return;
            }
            if (!visited_.emplace(current.address, current.frame.sp()).second)
                return;
            const std::optional<placed_step> step = text_.at(current.address);
            if (!step || !execute(*step, current))
                return;
        }
    }

    /// False if the path ends, or has to wait.
    bool execute(const placed_step& step, path& current)
    {
        constexpr size_t most_calls = 64;
        const code_dialect& dialect = text_.dialect();
        const frame_model::value exit_number{frame_model::value::kind::constant, 0,
                                             static_cast<i32>(dialect.exit_call)};
        const bool is_exit = current.frame.of(dialect.system_call_number) == exit_number;
        const frame_model::value sp_before = current.frame.sp();
        current.frame.apply(step);
        if (current.frame.sp() != sp_before)
            current.has_released_frame = !text_.grows_stack(step);
        current.address = step.end();

        switch (step.then) {
            using enum code_step::flow;
        case jump:
            current.address = step.target();
            return true;
        case conditional_jump:
            branch(step.target(), current);
            return true;
        case call:
        case indirect_call:
            current.calls.push_back({current.frame.sp(),
                                     step.then == call ? std::optional(step.target()) : std::nullopt,
                                     step.end()});
            if (current.calls.size() <= most_calls)
                waiting_.push_front(std::move(current));
            return false;
        case system_call:
            found_.ends_thread = found_.ends_thread || is_exit;
            return !is_exit;
        case leave:
            found_.rule = rule_at_end_of(current, true);
            return false;
        case indirect_jump: // a tail call if it follows an epilogue, and otherwise perhaps a switch
            if (current.has_released_frame && !by_indirect_tail_call_)
                by_indirect_tail_call_ = rule_at_end_of(current, false);
            return false;
        default:
            return step.falls_through();
        }
    }

    void branch(u64 target, path& current)
    {
        const auto seen = visited_.find(target);
        if (seen == visited_.end()) {
            waiting_.push_back(current);
            waiting_.back().address = target;
        } else if (seen->second != current.frame.sp() && seen->second.base == current.frame.sp().base) {
            current.frame.lose(text_.cpu().registers.sp); // a loop that probes or fills the stack
        }
    }

    std::optional<unwind_rule> rule_at_end_of(const path& ended, bool is_sure_return)
    {
        constexpr i64 alignment_at_calls = 16;
        std::optional<unwind_rule> rule = ended.frame.rule_on_return();
        if (!rule)
            return std::nullopt;
        for (const passed_call& call : ended.calls) {
            const bool is_comparable =
                call.sp.what == frame_model::value::kind::sum && call.sp.base == rule->base;
            const i64 depth = rule->offset - call.sp.offset;
            if (!is_comparable || (depth > 0 && depth % alignment_at_calls == 0))
                continue;
            const bool had_frame = call.sp.offset < ended.frame.sp().offset;
            if (!is_sure_return || call.sp.offset > ended.frame.sp().offset ||
                !surely_returns(call, had_frame))
                return std::nullopt;
        }
        return rule;
    }

    /// For a call with a misaligned stack. Running on into the next function would leave no frame at the
    /// call.
    bool surely_returns(const passed_call& call, bool had_frame)
    {
        if (call.callee && !text_.image().is_plt(link_address(*call.callee)))
            return may_check_callees_ && is_seen_to_return(text_, *call.callee);
        const std::optional<placed_step> next = text_.at(call.return_address);
        return had_frame || (next && next->then == code_step::flow::leave);
    }

    code_text& text_;
    const bool may_check_callees_;
    std::deque<path> waiting_;                  ///< the next to be followed is at the back
    std::map<u64, frame_model::value> visited_; ///< sp at each instruction that a path has reached
    return_finding found_;
    std::optional<unwind_rule> by_indirect_tail_call_;
};

} // namespace

return_finding search_for_return(code_text& text, u64 start, bool interrupted)
{
    return return_search(text, true).run(start, interrupted);
}

bool is_seen_to_return(code_text& text, u64 entry)
{
    return !text.image().is_plt(link_address(entry)) && return_search(text, false).run(entry, true).rule;
}

} // namespace op
