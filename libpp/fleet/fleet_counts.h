#pragma once

#include "libpp/fleet/fleet_contexts.h"

namespace op {

/// Has the engine add up the rows' samples, and adds the sums to `into`, with their images and saved names.
/// Without symbols, all samples of an image are at one place.
void load_fleet_counts(clickhouse& server, const chosen_rows& rows, const fleet_contexts& contexts,
                       const profile_options& options, session_contents& into);

} // namespace op
