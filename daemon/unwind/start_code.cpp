#include "daemon/unwind/start_code.h"

#include "daemon/unwind/entry_search.h"
#include "daemon/unwind/return_search.h"

#include <algorithm>

namespace op {
namespace {

/// Instructions cannot be decoded backwards, so any length is tried.
template <typename Test>
bool may_follow(code_text& text, u64 address, Test test)
{
    const code_dialect& dialect = text.dialect();
    for (u64 size = dialect.alignment; size <= dialect.longest_instruction; size += dialect.alignment) {
        const std::optional<placed_step> step = text.at(address - size);
        if (step && step->end() == address && test(*step))
            return true;
    }
    return false;
}

/// Whether the code goes straight into the system call that ends a thread.
bool ends_thread_at_once(code_text& text, u64 address)
{
    constexpr size_t longest_run = 6;
    frame_model frame = text.new_model();
    for (const placed_step& step : text.straight_run(address, longest_run)) {
        const frame_model::value number = frame.of(text.dialect().system_call_number);
        if (step.then == code_step::flow::system_call)
            return number.what == frame_model::value::kind::constant &&
                   number.offset == text.dialect().exit_call;
        frame.apply(step);
    }
    return false;
}

} // namespace

bool follows_indirect_call(code_text& text, u64 address)
{
    return may_follow(text, address,
                      [](const code_step& step) { return step.then == code_step::flow::indirect_call; });
}

bool is_program_start(code_text& text, u64 address)
{
    constexpr size_t longest_run = 32;
    const u64 entry = text.image().entry_point.value;
    if (entry == 0)
        return false;
    std::vector<placed_step> run = text.straight_run(entry, longest_run);
    if (!run.empty() && run.back().then == code_step::flow::jump) {
        const std::vector<placed_step> continued = text.straight_run(run.back().target(), longest_run);
        run.insert(run.end(), continued.begin(), continued.end());
    }
    bool follows_call = false;
    for (const placed_step& step : run) {
        const bool is_past_function =
            follows_call && (step.then == code_step::flow::padding || text.grows_stack(step));
        if (is_past_function)
            break;
        // A library's entry point may be just its first function.
        if (address - step.address < step.size)
            return !is_seen_to_return(text, entry);
        follows_call = step.is_call();
    }
    return false;
}

bool is_planted_return(code_text& text, u64 address)
{
    constexpr size_t longest_run = 8;
    if (text.follows_call(address) || !may_follow(text, address, may_precede_function))
        return false;
    for (const placed_step& step : text.straight_run(address, longest_run)) {
        if (text.grows_stack(step))
            return false;
        if (step.is_call())
            return !is_seen_to_return(text, address);
        if (step.then == code_step::flow::jump)
            return !text.image().is_plt(link_address(step.target())) &&
                   !is_seen_to_return(text, step.target());
    }
    return false;
}

bool is_trampoline_return(code_text& text, u64 address)
{
    constexpr size_t longest_run = 8;
    if (!follows_indirect_call(text, address))
        return false;
    bool follows_direct_call = false;
    for (const placed_step& step : text.straight_run(address, longest_run)) {
        using enum code_step::flow;
        if (step.then == conditional_jump)
            break;
        const bool is_past_function = follows_direct_call && (step.then == padding || text.grows_stack(step));
        if (step.then == trap || is_past_function)
            return true;
        follows_direct_call = step.then == call;
    }
    return ends_thread_at_once(text, address);
}

bool leads_to_thread_function(code_text& text, u64 address)
{
    constexpr size_t longest_run = 8, most_runs = 4;
    std::vector<u64> starts{address};
    for (size_t i = 0; i < std::min(starts.size(), most_runs); ++i) {
        for (const placed_step& step : text.straight_run(starts[i], longest_run)) {
            using enum code_step::flow;
            if (step.then == indirect_call && ends_thread_at_once(text, step.end()))
                return true;
            if (step.is_call() || step.then == system_call || text.grows_stack(step))
                break;
            if (step.then == conditional_jump)
                starts.push_back(step.target());
        }
    }
    return false;
}

bool passes_result_to_exit(code_text& text, u64 address)
{
    constexpr size_t longest_run = 3;
    frame_model frame = text.new_model();
    for (const placed_step& step : text.straight_run(address, longest_run)) {
        if (step.then == code_step::flow::call) {
            const bool passes_result =
                frame.of(text.dialect().first_argument) == frame_model::original(text.dialect().result);
            return passes_result && !is_seen_to_return(text, step.target());
        }
        frame.apply(step);
    }
    return false;
}

} // namespace op
