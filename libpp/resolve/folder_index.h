#pragma once

#include "libutil++/base/text.h"

/// Finding files below a folder, by name or by build-id.
namespace op {

/// The part of a file's name that versions, debug files and compressed copies have in common:
/// "libz.so.1.2", "libz.so.1.debug" and "libz.unstripped" are all "libz"; "snd-hda.ko.xz" is "snd_hda".
std::string name_stem(std::string_view path);

/// Walks each folder once, when it is first asked about.
class folder_index {
public:
    /// The files at any depth below `folder` that have the same stem as `name`.
    strings files_named_like(const std::string& folder, const std::string& name);
    /// Those that have this build-id, whatever their names. The first call opens every file there.
    strings files_of_build(const std::string& folder, const std::string& build_id);

private:
    using paths_by_key = std::multimap<std::string, std::string>;
    const paths_by_key& by_stem(const std::string& folder);

    std::map<std::string, paths_by_key> by_stem_, by_build_id_; ///< for each folder
};

/// Whether the build-id is long enough for a path of the form .build-id/XX/REST.
bool has_build_id_path(std::string_view build_id);

/// The files that FOLDER/.build-id holds for a build-id; `folder` may also be the .build-id folder itself.
/// Both the layout of /usr/lib/debug and that of perf's ~/.debug cache are understood.
strings files_with_build_id(const std::string& folder, const std::string& build_id, bool with_debug_files);

} // namespace op
