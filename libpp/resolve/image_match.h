#pragma once

#include "libop/model/image.h"
#include "libutil++/elf/debug_file.h"

/// Whether a file is the build that was sampled.
namespace op {

/// True also for a vDSO that was imported without its bytes, and so has the kind `unknown`.
bool is_vdso(const image& wanted);

/// Whether the session has neither a build-id nor a hash of the code to check a file against.
bool is_unverifiable(const image& wanted);

/// False for a separate debug file, whose .text is only a header.
bool holds_code(const elf_file& elf);

/// What speaks against using a file for an image.
enum class file_fault {
    none,
    other_build_id,
    other_content,      ///< the build-ids agree or are absent, but the hashes differ
    unproven_debug,     ///< it has no code to hash, and its build-id and symbols do not prove it
    foreign_debug_file, ///< it is not the debug file of the binary that was found
    other_mtime,        ///< OProfile's sessions know a binary by nothing else
    nothing_to_check,   ///< the image is unverifiable
    damaged_copy,       ///< a session's copy fails its checksum
    unreadable,
};

struct faulty_file {
    std::string path;
    file_fault fault;
    std::string detail; ///< its build-id in hex for `other_build_id`; the error for `unreadable`
};

/// Such as "/bin/ls is another build (its content differs)".
std::string describe(const faulty_file& file);

/// Compares the file's build-id and hashes with the recorded ones. Any file passes for an unverifiable image.
file_fault compare_content(const image& wanted, int fd, const elf_file& elf);

/// For an unverifiable image: `none` if the file's path or time vouches for it.
file_fault compare_path_and_time(const image& wanted, const named_file& file);

} // namespace op
