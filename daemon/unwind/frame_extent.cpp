#include "daemon/unwind/frame_extent.h"

#include <map>

namespace op {
namespace {

/// Follows fp - sp through a function's instructions, in the order of their addresses. Each jump is a check:
/// the distance must be the same at both of its ends.
class distance_sweep {
public:
    /// Nothing while fp is the caller's.
    using distance = std::optional<i64>;

    distance current() const { return current_; }
    bool has_failed() const { return has_failed_; }

    /// Call before each instruction.
    void arrive_at(u64 position)
    {
        // A jump says more than the instruction before does, which may be a call that never returns.
        if (!follows_previous_) {
            const auto jumped_to = distances_.find(position);
            current_ = jumped_to != distances_.end() ? jumped_to->second : at_last_jump_;
        }
        current_ = agree_at(position);
        follows_previous_ = true;
    }

    void run(const frame_instruction& instruction, u64 position)
    {
        switch (instruction.what) {
            using enum frame_instruction::kind;
        case other:
        case call:
        case indirect_call:
            break;
        case move_sp:
            if (current_)
                *current_ -= instruction.value;
            break;
        case set_distance:
            current_ = instruction.value;
            break;
        case restore_fp:
            current_.reset();
            break;
        case lose_sp:
            has_failed_ = has_failed_ || current_.has_value();
            break;
        case jump:
        case conditional_jump:
            agree_at(position + static_cast<u64>(instruction.value));
            leave(instruction.what == conditional_jump);
            break;
        case indirect_jump:
            leave(false);
            break;
        case stop:
            follows_previous_ = false;
            break;
        }
    }

private:
    /// Enters the current distance for a position, unless it has one. Gives the one that it then has.
    distance agree_at(u64 position)
    {
        const distance known = distances_.try_emplace(position, current_).first->second;
        if (known && current_ && *known != *current_)
            has_failed_ = true;
        return known;
    }

    void leave(bool may_go_on)
    {
        if (current_)
            at_last_jump_ = current_;
        follows_previous_ = may_go_on;
    }

    distance current_;
    /// For code that no jump so far leads to: a loop's body, a switch's case, or an exception's handler.
    distance at_last_jump_;
    std::map<u64, distance> distances_; ///< by position
    bool follows_previous_ = true;
    bool has_failed_ = false;
};

} // namespace

std::optional<u64> distance_from_sp_to_fp(std::string_view function, u64 position, frame_decoder decode)
{
    distance_sweep sweep;
    distance_sweep::distance found;
    for (size_t here = 0; here < function.size() && !sweep.has_failed();) {
        const std::optional<frame_instruction> instruction = decode(function.substr(here));
        if (!instruction)
            return std::nullopt;
        sweep.arrive_at(here);
        if (position - here < instruction->size)
            found = sweep.current();
        sweep.run(*instruction, here);
        here += instruction->size;
    }
    if (sweep.has_failed() || !found || *found < 0)
        return std::nullopt;
    return static_cast<u64>(*found);
}

} // namespace op
