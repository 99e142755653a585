#pragma once

#include "libutil++/elf/debug_file.h"

/// A source file's text, and the checks that compare it with what the DWARF says.
namespace op {

struct source_file {
    std::string path; ///< where it was found
    std::string text; ///< the bytes as they are, in any encoding
    strings
        lines; ///< without their ends; LF, CRLF and a lone CR each end a line, as they do for the compiler
    i64 mtime = 0; ///< in nanoseconds
};

/// Nothing for a file that is not open, is empty, or is larger than 64 MB.
std::optional<source_file> read_source(const named_file& file);

/// Whether the file has that MD5, either as it is or with all its line ends changed to LF or to CRLF.
bool has_checksum(const source_file& file, const std::string& md5);

/// Whether the function's name, without its scope and parameters, stands on this line or a little above it.
/// `system_name` may be mangled. Lines count from 1.
bool names_function_at(const source_file& file, const std::string& system_name, u32 line);

} // namespace op
