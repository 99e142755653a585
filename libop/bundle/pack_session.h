#pragma once

#include "libop/bundle/bundle_writer.h"
#include "libop/session/session_reader.h"

namespace op {

struct packed_session {
    u64 samples = 0;
    std::map<u64, image> files; ///< the programs and libraries that they need, by content key
};

/// Where the session with this name lies in an archive.
std::string place_of_session(const std::string& name);

/// Adds the intervals that overlap `range` to a bundle, as the session `name`, without the copies of
/// binaries. A collector may be writing the session meanwhile. Damage is warned of, and noted in the packed
/// session.
packed_session pack_session(bundle_writer& bundle, const std::string& path, const std::string& name,
                            const time_range& range);

} // namespace op
