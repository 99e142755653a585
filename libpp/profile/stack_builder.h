#pragma once

#include "libpp/profile/row_builder.h"

namespace op {

/// Adds the selected stacks and arcs to a profile, once `rows` has added every image. Only the frames of
/// selected stacks are resolved. The loaded samples are left without stacks.
void add_stacks_and_arcs(profile& sampled, const profile_options& options, row_builder& rows,
                         site_resolver& resolver);

} // namespace op
