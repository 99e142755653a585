#pragma once

#include "libutil++/base/range_map.h"

#include <vector>

#include <elfutils/libdw.h>

namespace op {

/// The inlined calls (DW_TAG_inlined_subroutine) of one compilation unit, by address.
class inlined_calls {
public:
    /// Walks all the DIEs of the unit.
    inlined_calls(Dwarf_Die unit, bool is_relocatable);

    /// The calls whose code covers the address, innermost first.
    std::vector<Dwarf_Die> covering(u64 address) const;

private:
    static constexpr u32 not_inlined = UINT32_MAX;

    struct call {
        Dwarf_Die die;
        u32 enclosing_call; ///< its index in `calls_`, or `not_inlined`
    };

    void add_children(Dwarf_Die* scope, u32 enclosing_call, int depth);
    bool assign_ranges(Dwarf_Die* die, u32 call_index);

    bool is_relocatable_;
    std::vector<call> calls_;
    range_map<u32> innermost_call_at_;
};

} // namespace op
