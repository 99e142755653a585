#include "daemon/jit/jit_table.h"

#include <algorithm>

namespace op {
namespace {

constexpr size_t most_unnamed_addresses = 65536;
constexpr u64 largest_saved_code = 256 << 10;

} // namespace

void jit_table::mark(const std::shared_ptr<entry>& e)
{
    if (!std::exchange(e->sampled, true))
        sampled_.push_back(e);
}

void jit_table::add(jit_function function, u64 unsure_until)
{
    if (function.moved_from.value != 0) {
        const auto* old = current_.find(function.moved_from.value);
        if (!old || old->value->replaced)
            return;
        old->value->replaced = true;
        const runtime_address target = function.start;
        function = old->value->function;
        function.start = target;
    }
    const u64 start = function.start.value, end = start + function.size;
    if (end <= start || end > jit_address::highest_address)
        return;
    if (const auto* same = current_.find(start); same && function.time == 0 && !same->value->replaced) {
        const jit_function& old = same->value->function; // a map that was written again
        if (old.start == function.start && old.size == function.size && old.name == function.name)
            return;
    }
    auto added = std::make_shared<entry>(entry{std::move(function), added_++});
    current_.overlapping(start, end, [&](auto& range) {
        range.value->replaced = true;
        const int next = std::min<int>(range.value->generation + 1, jit_address::nameless_generation);
        added->generation = std::max(added->generation, static_cast<u16>(next));
        added->unsure_until = unsure_until;
    });
    const auto first = unnamed_.lower_bound(start), last = unnamed_.lower_bound(end);
    if (first != last && added->generation == 0)
        mark(added);
    unnamed_.erase(first, last);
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
    u16 generation = jit_address::nameless_generation;
    if (!range && may_be_announced) {
        generation = 0;
        if (unnamed_.size() < most_unnamed_addresses)
            unnamed_.insert(address.value);
    } else if (range && !range->value->replaced && time >= range->value->unsure_until &&
               range->value->generation != jit_address::nameless_generation) {
        generation = range->value->generation;
        mark(range->value);
    }
    return {address, generation};
}

std::vector<saved_symbol> jit_table::take_symbols(const std::function<std::string(u64, size_t)>& read_code)
{
    std::vector<saved_symbol> symbols;
    for (const auto& e : std::exchange(sampled_, {})) {
        const jit_function& f = e->function;
        e->sampled = false;
        const bool has_code = f.code_offset != 0 && f.size <= largest_saved_code;
        symbols.push_back({{jit_address{f.start, e->generation}.symbol_address(), f.size, f.name},
                           has_code ? read_code(f.code_offset, static_cast<size_t>(f.size)) : "",
                           f.lines});
    }
    return symbols;
}

} // namespace op
