#include "libutil++/debug/source_path.h"

#include "libutil++/os/file.h"

#include <filesystem>

namespace op {

std::string join_source_path(std::string_view build_folder, std::string_view name)
{
    const bool is_joined = name.starts_with(strf("{}/", build_folder));
    return is_joined ? std::string(name) : (std::filesystem::path(build_folder) / name).string();
}

std::string without_dots(const std::string& path)
{
    return std::filesystem::path(path).lexically_normal();
}

std::string shown_source_path(const std::string& path)
{
    const size_t last_dots = path.rfind("/../");
    if (!path.starts_with('/') || last_dots == std::string::npos)
        return without_dots(path);
    const std::string head = path.substr(0, last_dots) + "/..";
    const std::string tail = path.substr(head.size());
    const bool link_changes_meaning =
        is_folder(head) && absolute_path(head) != absolute_path(without_dots(head));
    return without_dots(link_changes_meaning ? absolute_path(head) + tail : path);
}

} // namespace op
