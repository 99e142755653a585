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
    const size_t last_climb = path.rfind("/../");
    if (!path.starts_with('/') || last_climb == std::string::npos)
        return without_dots(path);
    const std::string reached = path.substr(0, last_climb + 3);
    const bool passes_link =
        is_folder(reached) && absolute_path(reached) != absolute_path(without_dots(reached));
    return without_dots(passes_link ? absolute_path(reached) + path.substr(reached.size()) : path);
}

} // namespace op
