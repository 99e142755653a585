#pragma once

#include "libop/model/image.h"
#include "libpp/resolve/folder_index.h"
#include "libpp/resolve/search_places.h"

namespace op {

/// How a path came to be tried.
enum class path_origin {
    user,         ///< from an archive, --root, --image-path or a file on the command line
    system,       ///< the recorded path, a standard folder of this machine, or debuginfod
    session_copy, ///< the collector saved the file in the session
};

struct candidate_path {
    std::string path;
    path_origin origin;
};

/// Lists where an image's files may be, in the order of doc/names.md. A listed path need not exist.
class candidate_paths {
public:
    explicit candidate_paths(search_places places) : places_(std::move(places)) {}

    const search_places& places() const { return places_; }
    std::vector<candidate_path> of_binary(const image& wanted, const std::string& kernel_release);
    /// The last resort, since it opens all files under --image-path.
    strings of_renamed_binary(const image& wanted);
    /// `binary` is the file that was found for `wanted`, at `binary_path`.
    strings of_debug_file(const image& wanted, const elf_file& binary, const std::string& binary_path);

private:
    strings under_root(const std::string& root, const image& wanted, const std::string& kernel_release);
    strings in_copies_of_archive(const image& wanted);
    strings named_by_user(const image& wanted, const std::string& kernel_release);

    search_places places_;
    folder_index index_;
};

} // namespace op
