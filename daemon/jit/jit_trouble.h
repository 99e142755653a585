#pragma once

#include "libutil++/base/text.h"

#include <set>

namespace op {

/// Why some samples in JIT code have no name, other than that no file names them.
enum class jit_trouble {
    slow_file,
    replaced,
    unmatched_clock,
    announced_late,
    forgotten,
    moved,
    too_many_names,
    too_many_generations,
    too_many_unnamed,
    long_line,
    no_map,
    changed_file,
};

/// For the report: each cause, and its cure if there is one.
strings explain(const std::set<jit_trouble>& troubles);

} // namespace op
