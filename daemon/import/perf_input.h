#pragma once

#include "libutil++/base/error.h"
#include "libutil++/os/file.h"

namespace op {

/// The open files of one recording. All of them can be read more than once.
struct perf_input {
    std::string path;                  ///< as the user gave it
    unique_fd main;                    ///< the file that starts with the header
    std::vector<unique_fd> data_files; ///< data.0 and so on, which perf record --threads writes
    std::string kallsyms_path;         ///< the copy that perf record --kcore makes; empty without one
    i64 written_at = 0;                ///< the modification time, or when a pipe ended
    bool is_piped = false;
    bool is_public = false; ///< anyone may read it
};

/// The path that stands for standard input.
constexpr std::string_view standard_input_path = "-";

/// `path` is a file, a pipe, perf's folder form, or standard input. A pipe is first copied to an unnamed
/// temporary file. Throws, with the cause and the cure, unless it starts with perf's magic number.
perf_input open_perf_input(const std::string& path);

/// Runs `step`. The importer's errors speak of the input as "it", and this puts its name before them.
template <typename Step>
auto naming_the_input(const std::string& path, Step step)
{
    try {
        return step();
    } catch (const error& cause) {
        fail("cannot import {}: {}", path, cause.what());
    }
}

} // namespace op
