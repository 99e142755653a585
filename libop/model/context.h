#pragma once

#include "libop/model/labels.h"

namespace op {

/// All that tells samples apart, besides their stacks.
struct context {
    u32 event = 0; ///< a number in the list of events that the samples come with
    label_set labels;

    auto operator<=>(const context&) const = default;

    /// Whether the CPU had nothing to do.
    bool is_idle() const { return labels.has(label_key::idle); }
};

} // namespace op
