#include "daemon/jit/jit_table.h"

#include <algorithm>

namespace op {
namespace {

constexpr size_t most_unnamed_addresses = 65536;
constexpr u64 largest_saved_code = 256 << 10;

} // namespace

void jit_table::note_sampled(const std::shared_ptr<entry>& function)
{
    if (!function->sampled)
        sampled_.push_back(function);
    function->sampled = true;
}

/// The function that has moved, at its new address.
std::optional<jit_function> jit_table::take_moved(const jit_function& move)
{
    const auto* old = current_.find(move.moved_from.value);
    if (!old || old->value->replaced)
        return std::nullopt;
    old->value->replaced = true;
    jit_function moved = old->value->function;
    moved.start = move.start;
    return moved;
}

/// A perf map that is written anew repeats its functions.
bool jit_table::has_already(const jit_function& function) const
{
    const auto* known = current_.find(function.start.value);
    const bool is_from_perf_map = function.time == 0;
    if (!is_from_perf_map || !known || known->value->replaced)
        return false;
    const jit_function& old = known->value->function;
    return old.start == function.start && old.size == function.size && old.name == function.name;
}

void jit_table::add(jit_function function, u64 unsure_until)
{
    if (function.moved_from.value != 0) {
        std::optional<jit_function> moved = take_moved(function);
        if (!moved)
            return;
        function = std::move(*moved);
    }
    const u64 start = function.start.value, end = start + function.size;
    if (end <= start || end > jit_address::highest_address || has_already(function))
        return;

    auto added = std::make_shared<entry>(entry{std::move(function), added_});
    ++added_;
    current_.overlapping(start, end, [&](auto& range) {
        range.value->replaced = true;
        const int next = std::min<int>(range.value->generation + 1, jit_address::nameless_generation);
        added->generation = std::max(added->generation, static_cast<u16>(next));
        added->unsure_until = unsure_until;
    });
    // Samples that came before its announcement were counted in generation 0.
    const auto first_early = unnamed_.lower_bound(start), last_early = unnamed_.lower_bound(end);
    if (first_early != last_early && added->generation == 0)
        note_sampled(added);
    unnamed_.erase(first_early, last_early);
    current_.assign(start, end, std::move(added));
}

void jit_table::inherit(const jit_table& parent, u64 count)
{
    parent.current_.overlapping(0, UINT64_MAX, [&](auto& range) {
        jit_function copy = range.value->function;
        copy.code_offset = 0;
        if (range.value->number < count && !range.value->replaced)
            add(std::move(copy), 0);
    });
}

jit_address jit_table::sample(runtime_address address, u64 time, bool may_be_announced)
{
    const auto* range = current_.find(address.value);
    if (!range && may_be_announced) {
        if (unnamed_.size() < most_unnamed_addresses)
            unnamed_.insert(address.value);
        return {address, 0};
    }
    const bool is_certain = range && !range->value->replaced && time >= range->value->unsure_until;
    if (!is_certain || range->value->generation == jit_address::nameless_generation)
        return {address, jit_address::nameless_generation};
    note_sampled(range->value);
    return {address, range->value->generation};
}

std::vector<saved_symbol> jit_table::take_symbols(const std::function<std::string(u64, size_t)>& read_code)
{
    std::vector<saved_symbol> symbols;
    for (const std::shared_ptr<entry>& sampled : sampled_) {
        sampled->sampled = false;
        const jit_function& function = sampled->function;
        const link_address start = jit_address{function.start, sampled->generation}.symbol_address();
        saved_symbol saved{{start, function.size, function.name}, {}, function.lines};
        if (function.code_offset != 0 && function.size <= largest_saved_code)
            saved.code = read_code(function.code_offset, static_cast<size_t>(function.size));
        symbols.push_back(std::move(saved));
    }
    sampled_.clear();
    return symbols;
}

} // namespace op
