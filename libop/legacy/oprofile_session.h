#pragma once

#include "libop/session/session_reader.h"

namespace op {

/// What the path of one of OProfile's sample files says.
struct sample_file_name {
    image app, holder;
    std::optional<image> callee;
    event counted;
    i32 tgid = -1, tid = -1, cpu = -1;
};

/// `path` starts below the session's folder. Nothing if it is not the name of a sample file.
std::optional<sample_file_name> parse_sample_file_name(std::string_view path);

/// Adds a session that OProfile wrote. A file that cannot be read becomes a warning.
void read_oprofile_session(const std::string& path, session_contents& into);

/// Marks images that are known only from such a session, by name and mtime.
constexpr u64 oprofile_instance_bit = u64{1} << 63;
inline bool is_from_oprofile(const image& i)
{
    return i.kind != image_kind::anonymous && i.content == fingerprint() &&
           i.instance == (oprofile_instance_bit | static_cast<u64>(i.mtime / 1'000'000'000));
}

/// The paths of all files below a folder, relative to it. Links to folders are not followed.
strings files_below(const std::string& path, int depth = 0);

} // namespace op
