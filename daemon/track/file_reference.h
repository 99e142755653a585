#pragma once

#include "daemon/system/program_file.h"
#include "libutil++/elf/fingerprint.h"

#include <atomic>

/// What the thread that drains the rings hands to the image keeper, which runs on the store's thread.
namespace op {

/// What a binary's bytes say about it.
struct file_identity {
    fingerprint content;
    u16 machine = 0;
    load_segments segments;
    bool is_program = false; ///< and not a library
    std::string problem;
};

/// What the image keeper has found out about a file. It outlasts the file's descriptor.
struct file_notes {
    /// Whether the keeper may still want to read the file. Both threads use this.
    std::atomic<bool> is_needed{true};
    // Only the keeper's thread uses the rest.
    std::optional<file_identity> identity;
    std::string why_not_kept;
};

/// Where a library lies that was mapped from inside a zip archive.
struct archive_member {
    std::string archive; ///< its path
    byte_range bytes;
};

/// A binary that was opened, and how it looked then.
struct file_reference {
    shared_file file; ///< null while it is closed
    struct stat opened {};
    std::shared_ptr<file_notes> notes; ///< null if it was never opened
    u64 hits = 0;                      ///< samples so far that had a frame in it
    bool is_removable = false;         ///< an open descriptor could make an unmount fail
    /// If it is set, `opened` is the status of the archive.
    std::optional<archive_member> member;

    u64 size() const { return member ? member->bytes.size : static_cast<u64>(opened.st_size); }
    /// The path at which the image of this name is opened.
    const std::string& path_for(const std::string& name) const { return member ? member->archive : name; }
    /// The image's own part of the file that was opened at that path.
    shared_file own_part_of(shared_file whole) const;
    bool is_open() const { return file != nullptr; }
    /// Whether the file with that status is this one, with the size and modification time that it had.
    bool has_bytes_of(const struct stat& other) const;
};

/// Counts a file in files_held() until the last copy of the result is gone.
shared_file hold_file(shared_file file);
/// How many descriptors of binaries all threads of this process hold.
size_t files_held();

} // namespace op
