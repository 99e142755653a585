#pragma once

#include "libop/session/records.h"
#include "libutil++/os/folder.h"

namespace op {

/// Throws the error for a part of a session that this user may not read, with its cure. errno holds the
/// cause.
[[noreturn]] void fail_private_session(const std::string& path);

/// For a reader, of a session that was there a moment ago. Readers take no lock, so it may be gone by now.
folder open_session(const std::string& path);

/// The manifest's bytes; empty if there is none.
std::string read_manifest_bytes(const folder& session);

/// A damaged or missing manifest is described in `damage`, and rebuilt from the segments.
/// Throws for a format that is newer than this program.
manifest load_manifest(const folder& session, std::string_view bytes, strings& damage);

void store_manifest(const folder& session, const manifest& contents);

} // namespace op
