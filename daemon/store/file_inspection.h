#pragma once

#include "daemon/system/program_root.h"
#include "daemon/track/file_reference.h"

/// What the image keeper asks about a binary. Each question is a file call, and has no answer if the
/// file system gives none.
namespace op {

/// How a binary stands now.
struct file_situation {
    bool is_unwritten = false;  ///< since it was first opened; if not, the rest is not looked into
    bool is_in_place = false;   ///< the collector finds it at its path
    bool is_public = false;     ///< it is in place, and any user may read it there
    bool is_privileged = false; ///< it is set-ID, or has capabilities
    bool is_recent = false;     ///< it was built or copied lately, and so is likely to be overwritten soon
    bool is_the_collector = false;
};

/// Opens a file that was closed, if it is still at its path. The cause of failure is ETIMEDOUT or ENOENT.
opened_file reopen_binary(const file_reference& closed, const std::string& path);

// These take a file that is open.

std::optional<file_identity> identify_binary(const file_reference& file);
std::optional<file_situation> inspect_binary(const file_reference& file, const std::string& path);
/// A cheap test that asks no file system. If it is false, the file may still be at that path.
bool is_surely_at(const file_reference& file, const std::string& path);

} // namespace op
