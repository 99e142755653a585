#pragma once

#include "libop/model/labels.h"

namespace op {

/// The term label:KEY=GLOB of a profile specification.
struct label_term {
    std::string key;
    strings globs; ///< any may match; with none, the term selects the samples that lack the label

    /// A glob may match a value as it was recorded, or as reports print it.
    bool holds_for(const label_set& labels) const;
};

/// Parses what follows "label:". Throws a usage error if it is malformed.
///
/// Commas part alternatives, as in the other tags, and "\," is a comma. A value may hold commas and outer
/// spaces itself, so the whole text is tried too. A text that holds a further '=' is only tried whole:
/// "a,user=b" must not select everything that "a" would.
label_term parse_label_term(std::string_view text);

} // namespace op
