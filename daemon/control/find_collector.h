#pragma once

#include "libutil++/base/text.h"

#include <sys/types.h>

namespace op {

/// The pid of the collector that records in a session folder, if one does; 0 if it cannot be seen from here.
/// A daemon whose folder or lock was removed is found too, and is asked to make them again.
std::optional<pid_t> find_collector(const std::string& session_dir);

/// The absolute path of the session folder that a user means. Links are resolved, unless a daemon was started
/// under the path as it is typed, and a link has taken its folder's place since.
std::string session_dir_meant_by(const std::string& typed);

/// Throws if a daemon records in the folder, even one whose lock was removed. Call it before taking the lock.
void refuse_second_collector(const std::string& session_dir);

} // namespace op
