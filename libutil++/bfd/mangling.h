#pragma once

namespace op {

/// The scheme that a name is mangled in. A C programmer could have written names that look like Ada's or
/// OCaml's, and gcj's look like C++'s, so it takes evidence from their file to demangle those.
enum class mangling {
    evident, ///< the name itself shows its scheme, or it has none
    ada,
    ocaml,
    gcj,
};

} // namespace op
