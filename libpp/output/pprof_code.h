#pragma once

#include "libpp/profile/profile.h"

#include <protozero/pbf_writer.hpp>

namespace op {

/// The id of a site's location, or of a binary's mapping. pprof takes 0 for "none".
constexpr u64 pprof_id(size_t number)
{
    return u64{number} + 1;
}

/// Adds to a pprof message what describes the code: a mapping for each binary, a location for each site, and
/// the functions. `texts` is the message's string table. Returns the number of functions.
u32 add_pprof_code(const profile& sampled, protozero::pbf_writer& message, interner<std::string>& texts);

} // namespace op
