#pragma once

#include "libop/session/session_reader.h"
#include "libpp/select/specification.h"

namespace op {

/// The folder that the report tools use without --session-dir.
std::string default_session_dir();

/// The folders of the sessions that a specification names, each once. Throws if there is none.
strings find_sessions(const specification& spec, const std::string& session_dir);

/// Whether a collector holds the session now. A lock that cannot be read counts as held.
bool is_being_recorded(const std::string& session);

/// Reads ours and OProfile's alike, and adds them up.
session_contents read_sessions(const strings& paths, const read_request& request);

} // namespace op
