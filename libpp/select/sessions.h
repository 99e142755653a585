#pragma once

#include "libop/session/session_reader.h"
#include "libpp/select/specification.h"

/// Finding and reading sessions. The session NAME of a session directory is its folder samples/NAME.
namespace op {

/// The folder that an archive: term stands for. A bundle is unpacked, once, for as long as the process lives.
std::string tree_of_archive(const std::string& archive);

/// "current" for "samples/current/", and for "." if that is the same folder.
std::string session_name_of(const std::string& path);
/// Throws if the sessions could not lie in one archive.
void check_session_names_differ(const strings& sessions);

/// What the report tools use without --session-dir: operf's ./oprofile_data if it exists, else the daemon's.
std::string default_session_dir();

/// The folders of the sessions that the archive:, session: and session-exclude: terms select, each once.
/// `session_dir` is used only if no archive is named. Throws if there is no such session.
strings find_sessions(const specification& spec, const std::string& session_dir);

/// Whether a collector is writing the session now. A lock that may not be read counts as held.
bool is_being_recorded(const std::string& session);

/// Warns if a daemon that writes only rarely holds samples of this range in memory.
void mention_unwritten_samples(const std::string& session, const time_range& range);

/// Reads the sessions, ours and OProfile's alike, and adds them up.
session_contents read_sessions(const strings& paths, const read_request& request);

} // namespace op
