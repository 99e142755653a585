#pragma once

#include "libop/session/loaded_samples.h"

#include <map>

namespace op {

/// Tells at which of its frames a stack's samples are counted in `sample_counts::images`.
///
/// That is the innermost frame, with two exceptions. All waits end in the scheduler, so the collector counts
/// each at the code that asked to wait. And it counts a sample in an interpreter's own code at the script's
/// line. The session does not say which frame that is; it follows from the counts, whatever rule the
/// collector had.
class counted_places {
public:
    /// `samples` must outlive this.
    explicit counted_places(const loaded_samples& samples) : samples_(samples) {}

    /// Walks many stacks, so only a report of stacks calls it.
    void find_exceptions();
    /// For an entry of `sample_counts::stack_counts`, after find_exceptions().
    frame of(const count_table::entry& stack) const;

private:
    const loaded_samples& samples_;
    std::map<std::pair<u32, u64>, frame> exceptions_; ///< by context and node
};

} // namespace op
