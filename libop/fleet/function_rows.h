#pragma once

#include "libutil++/base/bytes.h"
#include "libutil++/elf/fingerprint.h"
#include "libutil++/symbols/symbol.h"

/// Rows of the table `functions`, which names the addresses of a build.
namespace op {

inline constexpr const char* functions_columns =
    "functions (build, start, detail, size, name, pages, record)";

/// The column `build` for an ELF file. It is the same for the stripped file, and for its debug file if there
/// is a build-id.
u64 build_key_of(const fingerprint& content);

/// A function of an ELF file, for SQL. Reports read the file itself.
void put_file_function(byte_writer& rows, u64 build, const symbol& function, std::string_view shown_name);
/// A function that a session has saved, for reports and for SQL. Its build is its image's id.
void put_saved_function(byte_writer& rows, u64 image, const saved_symbol& saved);

} // namespace op
