#pragma once

#include "libutil++/os/byte_range.h"
#include "libutil++/os/file.h"

/// Libraries that a zip archive stores uncompressed, so that a loader can map them from there, as Android's
/// does from an APK.
namespace op {

struct zip_member {
    std::string name;
    byte_range bytes; ///< in the archive
};

bool is_zip_archive(int fd);

/// The uncompressed ELF files that overlap this part of the archive, in order. None if it is no zip archive.
/// Its work and memory are bounded, and it throws nothing for a damaged one.
std::vector<zip_member> elf_members_within(int fd, byte_range part);

/// "app.apk!/lib/x.so"
std::string path_of_member(std::string_view archive, std::string_view member);
/// The "app.apk" of such a path; any other path is returned whole.
std::string archive_of_path(const std::string& path);
/// open_regular(), which also takes such a path, and then gives a temporary copy of the member.
unique_fd open_file_or_member(const std::string& path);

} // namespace op
