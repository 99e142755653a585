#include "libutil++/debug/inlined_calls.h"

#include "libutil++/debug/dwarf_entries.h"

namespace op {

inlined_calls::inlined_calls(Dwarf_Die unit, bool is_relocatable) : is_relocatable_(is_relocatable)
{
    add_children(&unit, not_inlined, 0);
}

/// Returns whether the DIE has any code that the linker kept.
bool inlined_calls::assign_ranges(Dwarf_Die* die, u32 call_index)
{
    bool has_live_code = false;
    for_each_live_range(die, is_relocatable_, [&](u64 start, u64 end) {
        innermost_call_at_.assign(start, end, call_index);
        has_live_code = true;
    });
    return has_live_code;
}

/// Children are entered after their parents, so an inner call's ranges replace those of the outer one.
void inlined_calls::add_children(Dwarf_Die* scope, u32 enclosing_call, int depth)
{
    constexpr int deepest_scope = 1000; // so that a damaged file cannot overflow the stack
    if (depth >= deepest_scope)
        return;
    for_each_child(scope, [&](Dwarf_Die* child) {
        switch (dwarf_tag(child)) {
        case DW_TAG_subprogram: {
            const bool has_live_code = assign_ranges(child, not_inlined);
            const bool was_discarded =
                !has_live_code && (dwarf_hasattr(child, DW_AT_low_pc) || dwarf_hasattr(child, DW_AT_ranges));
            if (!was_discarded)
                add_children(child, not_inlined, depth + 1);
            break;
        }
        case DW_TAG_inlined_subroutine: {
            const auto call_index = static_cast<u32>(calls_.size());
            assign_ranges(child, call_index);
            calls_.push_back({*child, enclosing_call});
            add_children(child, call_index, depth + 1);
            break;
        }
        default: // such as a namespace or a lexical block
            add_children(child, enclosing_call, depth + 1);
        }
    });
}

std::vector<Dwarf_Die> inlined_calls::covering(u64 address) const
{
    const auto* innermost = innermost_call_at_.find(address);
    if (!innermost)
        return {};
    std::vector<Dwarf_Die> chain;
    for (u32 index = innermost->value; index != not_inlined; index = calls_[index].enclosing_call)
        chain.push_back(calls_[index].die);
    return chain;
}

} // namespace op
