#include "daemon/jit/jit_index.h"

#include "libop/model/location.h"

namespace op {
namespace {

/// Whether one of the sorted addresses lies in [start, end).
bool has_address_in(std::span<const u64> addresses, u64 start, u64 end)
{
    const auto next = std::lower_bound(addresses.begin(), addresses.end(), start);
    return next != addresses.end() && *next < end;
}

/// What it costs to join a range to the one before it.
struct joining_cost {
    enum class use { none, nearby, here } sampled;
    u64 bytes; ///< to read again, or of addresses between the two that would be taken for used
    size_t range;

    auto operator<=>(const joining_cost&) const = default;
};

std::vector<joining_cost> costs_of_joining(std::span<const jit_index::range> ranges,
                                           std::span<const u64> wanted)
{
    // V8 also lists its bytecode, which lies far from any code that runs.
    constexpr u64 nearby = 1 << 20;
    std::vector<joining_cost> costs;
    costs.reserve(ranges.size());
    jit_index::log_span before = ranges[0].value.span;
    for (size_t number = 1; number < ranges.size(); ++number) {
        const jit_index::range &left = ranges[number - 1], &right = ranges[number];
        joining_cost cost{joining_cost::use::none, right.start - left.end, number};
        if (has_address_in(wanted, left.start - std::min(left.start, nearby), right.end + nearby))
            cost.sampled = has_address_in(wanted, left.start, right.end) ? joining_cost::use::here
                                                                         : joining_cost::use::nearby;
        before.widen(right.value.span);
        if (!before.is_empty())
            cost.bytes = std::max(cost.bytes, before.last.bits - before.first.bits);
        // A dead range is cheap to join on both sides, which must not hide what its neighbours cost together.
        if (!right.value.span.is_empty())
            before = right.value.span;
        costs.push_back(cost);
    }
    return costs;
}

void join_ranges(jit_index::range& left, const jit_index::range& right)
{
    jit_index::entry joined{.span = left.value.span,
                            .unsure_until = std::max(left.value.unsure_until, right.value.unsure_until)};
    joined.span.widen(right.value.span);
    joined.what = joined.span.is_empty() ? jit_index::state::dead : jit_index::state::forgotten;
    left = {left.start, right.end, joined};
}

jit_index::entry dead_since(log_position cause)
{
    return {.span = {.last = cause}};
}

} // namespace

bool is_possible_jit_code(u64 start, u64 size)
{
    return size != 0 && start < jit_address::highest_address && size <= jit_address::highest_address - start;
}

void jit_index::log_span::widen(const log_span& other)
{
    first = std::min(first, other.first);
    last = std::max(last, other.last);
}

/// A function that is overwritten in part is dead as a whole.
void jit_index::clear_for(u64 start, u64 end, log_position cause)
{
    for (const u64 edge : {start, end - 1})
        if (const range* old = ranges_.find(edge); old && old->value.what == state::function)
            ranges_.assign(old->start, old->end, dead_since(cause));
}

void jit_index::bury(u64 start, u64 size, log_position cause)
{
    if (!is_possible_jit_code(start, size))
        return;
    clear_for(start, start + size, cause);
    ranges_.assign(start, start + size, dead_since(cause));
}

bool jit_index::add(const jit_function& function, log_position announced, u64 written_at)
{
    if (!is_possible_jit_code(function.start, function.size))
        return false;
    entry added{state::function, true, {function.first_record(), announced}, 0, function};
    const range* before = nullptr;
    ranges_.overlapping(function.start, function.end(), [&](const range& old) { before = &old; });
    // A perf map that is written anew repeats its functions.
    const bool is_repeated =
        before && before->value.what == state::function && before->value.function.is_same_as(function);
    if (is_repeated) {
        added.is_first = before->value.is_first;
        added.unsure_until = before->value.unsure_until;
    } else if (before) {
        added.is_first = false;
        added.unsure_until = written_at;
        clear_for(function.start, function.end(), announced);
    }
    ranges_.assign(function.start, function.end(), added);
    return added.is_first;
}

void jit_index::move(u64 from, const jit_function& moved, u64 written_at)
{
    const range* old = ranges_.find(from);
    const bool is_known = old && old->value.what == state::function && old->start == from &&
                          old->value.function.size == moved.size;
    jit_function function = is_known ? old->value.function : jit_function();
    bury(from, moved.size, moved.record);
    if (!is_known)
        return bury(moved.start, moved.size, moved.record);
    function.start = moved.start;
    add(function, moved.record, written_at);
}

void jit_index::lose_all()
{
    ranges_.assign(0, UINT64_MAX, {});
}

void jit_index::forget_down_to(size_t most, std::span<const u64> wanted)
{
    if (size() <= most || most == 0)
        return;
    std::vector<range> all;
    all.reserve(size());
    ranges_.overlapping(0, UINT64_MAX, [&](const range& one) { all.push_back(one); });

    std::vector<joining_cost> costs = costs_of_joining(all, wanted);
    const size_t joins = all.size() - most;
    std::nth_element(costs.begin(), costs.begin() + static_cast<std::ptrdiff_t>(joins - 1), costs.end());
    std::vector<bool> is_joined(all.size());
    for (const joining_cost& cheap : std::span(costs).first(joins))
        is_joined[cheap.range] = true;

    for (size_t next = 0; next < all.size();) {
        range run = all[next];
        const size_t first = next;
        for (++next; next < all.size() && is_joined[next]; ++next)
            join_ranges(run, all[next]);
        if (next - first > 1)
            ranges_.assign(run.start, run.end, run.value);
    }
}

void jit_index::restore(u64 address, const jit_function* found)
{
    const range* around = ranges_.find(address);
    if (!around || around->value.what != state::forgotten)
        return;
    const entry forgotten = around->value;
    // A function that reaches past the range has been overwritten there.
    const bool lives = found && found->record >= forgotten.span.first &&
                       found->record <= forgotten.span.last && found->start >= around->start &&
                       found->end() <= around->end;
    if (lives)
        ranges_.assign(
            found->start, found->end(),
            {state::function, false, {found->first_record(), found->record}, forgotten.unsure_until, *found});
    else
        ranges_.assign(address, address + 1, dead_since(forgotten.span.last));
}

} // namespace op
