#include "daemon/jit/jit_search.h"

namespace op {

jit_search::jit_search(const jit_index& index, std::vector<u64> addresses) : addresses_(std::move(addresses))
{
    for (const u64 address : addresses_)
        spans_.push_back(index.find(address)->value.span);
    std::sort(spans_.begin(), spans_.end(), [](auto& a, auto& b) { return a.first > b.first; });
}

/// Drops the functions that overlap these bytes.
void jit_search::drop_found(u64 start, u64 size)
{
    if (!is_possible_jit_code(start, size))
        return;
    u64 low = start, high = start + size;
    found_.overlapping(low, high, [&](const auto& overlapped) {
        low = std::min(low, overlapped.start);
        high = std::max(high, overlapped.end);
    });
    found_.erase(low, high);
}

void jit_search::note(const jit_event& event)
{
    const jit_function& function = event.function;
    if (event.type == jit_event::kind::move) {
        drop_found(event.moved_from, function.size);
        drop_found(function.start, function.size);
    }
    if (event.type != jit_event::kind::function || !is_possible_jit_code(function.start, function.size))
        return;
    drop_found(function.start, function.size);
    const auto wanted = std::lower_bound(addresses_.begin(), addresses_.end(), function.start);
    if (wanted != addresses_.end() && *wanted < function.end())
        found_.assign(function.start, function.end(), function);
}

jit_event jit_search::step(jit_log& log, jit_index& index)
{
    while (!spans_.empty() && spans_.back().last < cursor_.position())
        spans_.pop_back();
    if (!spans_.empty()) {
        if (cursor_.position() < spans_.back().first)
            cursor_.jump_to(spans_.back().first);
        jit_event event = cursor_.step(log, UINT64_MAX);
        note(event);
        if (event.type != jit_event::kind::end)
            return event;
    }
    for (const u64 address : addresses_) {
        const auto* found = found_.find(address);
        index.restore(address, found ? &found->value : nullptr);
    }
    return {jit_event::kind::end};
}

} // namespace op
