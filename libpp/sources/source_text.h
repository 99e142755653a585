#pragma once

#include "libutil++/elf/debug_file.h"

namespace op {

struct source_file {
    std::string path; ///< where it was found
    std::string text; ///< bytes as they are, in any encoding
    strings lines;    ///< LF, CRLF and a lone CR each end a line, as they do for the compiler
    i64 mtime = 0;
};

/// Nothing for a file that is not open, is empty, or is larger than 64 MB.
std::optional<source_file> read_source(const named_file& file);

/// Whether this is the file with that MD5, apart from its line ends.
bool has_checksum(const source_file& file, const std::string& md5);

/// Whether the function's own name, without its scope and parameters, stands on or just above this line.
bool names_function_at(const source_file& file, const std::string& system_name, u32 line);

} // namespace op
