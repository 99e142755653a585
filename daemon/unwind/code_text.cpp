#include "daemon/unwind/code_text.h"

#include <algorithm>

namespace op {

std::optional<placed_step> code_text::at(u64 address)
{
    if (is_exhausted())
        return std::nullopt;
    --steps_left_;
    const std::string bytes = image_.read(link_address(address), dialect().longest_instruction);
    const bool may_be_code = !bytes.empty() && address % dialect().alignment == 0;
    const std::optional<code_step> step = may_be_code ? dialect().decode(bytes) : std::nullopt;
    return step ? std::optional(placed_step{*step, address}) : std::nullopt;
}

std::vector<placed_step> code_text::straight_run(u64 address, size_t count)
{
    std::vector<placed_step> run;
    while (run.size() < count && (run.empty() || run.back().falls_through())) {
        const std::optional<placed_step> step = at(address);
        if (!step)
            break;
        run.push_back(*step);
        address = step->end();
    }
    return run;
}

std::vector<placed_step> code_text::run_before(u64 end, u64 distance)
{
    std::vector<placed_step> run;
    u64 address = end - std::min(end, distance);
    while (address < end && !is_exhausted()) {
        // Some linkers fill the room between functions with zeros, which would swallow the next instruction.
        const bool may_be_filler = dialect().alignment == 1 && !run.empty() && !run.back().falls_through() &&
                                   run.back().size < UINT8_MAX;
        if (may_be_filler && read_code<u8>(image_.read, address) == 0) {
            ++run.back().size;
            ++address;
            continue;
        }
        const std::optional<placed_step> step = at(address);
        if (step)
            run.push_back(*step);
        address = step ? step->end() : address + dialect().alignment;
    }
    if (run.empty() || run.back().end() != end)
        return {};
    return run;
}

bool code_text::grows_stack(const code_step& step) const
{
    const u8 sp = cpu().registers.sp;
    return std::ranges::any_of(step.moves(), [&](const register_move& move) {
        const bool is_sum = move.what == register_move::kind::add ||
                            (move.what == register_move::kind::copy && move.base == sp);
        return is_sum && move.reg == sp && move.offset < 0;
    });
}

bool code_text::replaces_sp(const code_step& step) const
{
    const dwarf_registers& numbers = cpu().registers;
    return std::ranges::any_of(step.moves(), [&](const register_move& move) {
        using enum register_move::kind;
        const bool stays_in_frame =
            move.what == add || (move.what == copy && (move.base == numbers.sp || move.base == numbers.fp));
        return move.reg == numbers.sp && move.what != store && !stays_in_frame;
    });
}

} // namespace op
