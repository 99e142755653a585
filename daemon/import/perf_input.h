#pragma once

#include "libutil++/os/file.h"

namespace op {

/// The open files of one recording. All of them can be read more than once.
struct perf_input {
    unique_fd main;                    ///< it starts with the header
    std::vector<unique_fd> data_files; ///< data.0 and so on, which perf record --threads writes
    std::string kallsyms_path;         ///< the copy that perf record --kcore makes; empty without one
    i64 written_at = 0;                ///< the modification time, or when a pipe ended
    bool is_piped = false;
    bool is_public = false; ///< anyone may read it
};

/// `path` is a file, a pipe, perf's folder form, or "-". A pipe is first copied to an unnamed temporary file.
/// Throws, with the cause and the cure, unless it starts as a recording does.
perf_input open_perf_input(const std::string& path);

} // namespace op
