#pragma once

#include "libpp/annotate/listing.h"

/// The pieces of text that both listings are made of.
namespace op {

/// The count or the value, and the percentage, for each sample class, as in "  1234 12.3456".
std::string format_counts(const profile& sampled, const tallies& counts);

/// The left margin of a line: its counts and a colon. Empty `counts` give blanks of the same width.
std::string margin(const profile& sampled, const tallies& counts = {});

/// The text made printable, and unable to end a C comment.
std::string in_comment(const std::string& text);

/// The C comment that tells the command line and what was sampled.
std::string opening_comment(const profile& sampled, const listing_options& options);

} // namespace op
