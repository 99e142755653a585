#include "daemon/unwind/arm_walk.h"

#include "daemon/unwind/arm_frame_model.h"

#include <deque>
#include <set>
#include <utility>

namespace op {
namespace {

using arm_effect = arm_instruction::kind;

bool transfers_register(const arm_instruction& push_or_pop, u8 reg)
{
    return has_bit(static_cast<u64>(push_or_pop.value), reg);
}

bool jumps_or_returns(const arm_instruction& instruction)
{
    if (instruction.what == arm_effect::pop)
        return transfers_register(instruction, arm::pc);
    return instruction.what == arm_effect::jump || instruction.what == arm_effect::return_to_lr;
}

bool moves_stack(const arm_instruction& instruction)
{
    const arm_effect what = instruction.what;
    return what == arm_effect::push || what == arm_effect::pop || what == arm_effect::adjust_sp;
}

/// Follows one path through the code after another, until one of them tells where the caller is. A path skips
/// conditional instructions; each conditional jump or return starts another path, on which it is executed.
class path_search {
public:
    path_search(const arm_image& image, link_address start, bool lr_is_live)
        : image_(image), start_(start), is_thumb_(looks_like_thumb(start, image.code))
    {
        waiting_.push_back({start.value, arm_frame_model(lr_is_live)});
    }

    std::optional<unwind_rule> run()
    {
        std::optional<arm_frame_model> end_of_first_path;
        while (!waiting_.empty()) {
            path current = std::move(waiting_.back());
            waiting_.pop_back();
            if (auto rule = follow(current))
                return rule;
            if (!end_of_first_path)
                end_of_first_path = std::move(current.frame);
        }
        // All paths ended in an endless loop, a switch or the like. Those lie in the function's body.
        std::optional<unwind_rule> body = image_.index.find(start_, image_.code);
        if (body && body->base == arm::sp && end_of_first_path)
            return end_of_first_path->rule_in_body(*body);
        return body;
    }

private:
    struct path {
        u64 address; ///< of its next instruction
        arm_frame_model frame;
        bool executes_next = false; ///< its next instruction is conditional, and the condition holds
        bool starts_after_call = false;
    };

    /// What an instruction means for its path.
    struct step_result {
        bool ends_path = false;
        std::optional<unwind_rule> rule;
    };
    static step_result go_on() { return {}; }
    static step_result end_with(std::optional<unwind_rule> rule) { return {true, std::move(rule)}; }

    std::optional<unwind_rule> follow(path& current)
    {
        constexpr size_t most_instructions = 3000; // of all paths together
        i64 left_in_it_block = 0;
        bool has_skipped_stack_change = false;
        while (visited_.size() < most_instructions) {
            const u64 here = current.address;
            if (image_.is_plt(link_address(here))) // a tail call
                return current.frame.rule_on_return(arm::lr);
            const bool condition_holds = std::exchange(current.executes_next, false);
            if (visited_.contains(here) && !condition_holds)
                break;
            visited_.insert(here);

            const arm_instruction instruction = decode_at(image_.code, here, is_thumb_);
            current.address += instruction.size;
            const bool is_conditional = instruction.conditional || left_in_it_block > 0;
            if (instruction.what == arm_effect::if_then)
                left_in_it_block = instruction.value;
            else if (left_in_it_block > 0)
                --left_in_it_block;

            if (!is_conditional || condition_holds) {
                step_result result = execute(instruction, here, current);
                if (result.ends_path)
                    return std::move(result.rule);
            } else if (jumps_or_returns(instruction)) {
                // As in "popcc {r8}; bcc", a branch may share its condition with what was skipped.
                if (!has_skipped_stack_change)
                    waiting_.push_back({.address = here, .frame = current.frame, .executes_next = true});
            } else if (moves_stack(instruction)) {
                has_skipped_stack_change = true;
            }
        }
        return std::nullopt;
    }

    /// The instruction lies at `here`, and `current.address` is already past it.
    step_result execute(const arm_instruction& instruction, u64 here, path& current)
    {
        arm_frame_model& frame = current.frame;
        frame.apply(instruction);
        switch (instruction.what) {
            using enum arm_instruction::kind;
        case load_literal:
            // A path that runs on after a call that never returns must not take this data for code.
            visited_.insert(here - here % arm::word_size + static_cast<u64>(instruction.value));
            return go_on();
        case jump:
            current.address = static_cast<u32>(here + static_cast<u64>(instruction.value));
            return go_on();
        case table_jump:
            current.address = first_case_of_table(current.address, instruction.value);
            return go_on();
        case push: {
            // Only a prologue saves lr. If lr has no meaning, the path has run into the next function.
            const bool is_in_next_function = transfers_register(instruction, arm::lr) && frame.is_lr_lost();
            return is_in_next_function ? end_with(std::nullopt) : go_on();
        }
        case pop:
            return jumps_or_returns(instruction) ? end_with(frame.rule_on_return(arm::pc)) : go_on();
        case return_to_lr:
            return end_with(frame.rule_on_return(arm::lr));
        case indirect_jump: // a tail call if it follows an epilogue, and otherwise perhaps a switch
            return end_with(frame.has_popped_lr() ? frame.rule_on_return(arm::lr) : std::nullopt);
        case call:
            return execute_call(here, current);
        case unknown: // likely the epilogue, so what lies after a call could only be another function's
            std::erase_if(waiting_, [](const path& other) { return other.starts_after_call; });
            return end_with(std::nullopt);
        default:
            return go_on();
        }
    }

    step_result execute_call(u64 here, path& current)
    {
        if (const std::optional<unwind_rule> body = image_.index.find(link_address(here), image_.code))
            return end_with(current.frame.rule_in_body(*body));
        // The callee may never return, and the code after the call is then unrelated. So that is tried last.
        current.frame.lose_lr();
        waiting_.push_front({.address = current.address, .frame = current.frame, .starts_after_call = true});
        return end_with(std::nullopt);
    }

    /// The entries of a tbb or tbh table count halfwords from its start.
    u64 first_case_of_table(u64 table, i64 entry_size) const
    {
        const u16 first_bytes = read_code<u16>(image_.code, table).value_or(0);
        const u64 halfwords = entry_size == 1 ? static_cast<u8>(first_bytes) : first_bytes;
        return table + halfwords * sizeof(u16);
    }

    const arm_image& image_;
    link_address start_;
    bool is_thumb_;
    std::deque<path> waiting_; ///< the next to be followed is at the back
    std::set<u64> visited_;    ///< instructions that a path has reached, and words that are known to be data
};

} // namespace

std::optional<unwind_rule> walk_arm_code(const arm_image& image, link_address start, bool lr_is_live)
{
    return path_search(image, start, lr_is_live).run();
}

} // namespace op
