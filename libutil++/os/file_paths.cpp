// The functions of file.h that look at paths, and open no file.
#include "libutil++/os/file.h"

#include <algorithm>
#include <climits>
#include <cstdlib>

#include <dirent.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace op {
namespace {

/// Whether the mode has all of these bits, and no ACL can overrule it.
bool mode_alone_grants(const std::string& path, mode_t permissions)
{
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || (status.st_mode & permissions) != permissions)
        return false;
    const bool has_acl = getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0;
    return !has_acl;
}

} // namespace

strings list_folder(const std::string& path)
{
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
    if (!folder)
        return {};
    strings names;
    while (const dirent* entry = readdir(folder.get())) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..")
            names.emplace_back(name);
    }
    std::sort(names.begin(), names.end());
    return names;
}

bool is_folder(const std::string& path)
{
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_exists(const std::string& path)
{
    return access(path.c_str(), F_OK) == 0;
}

bool is_readable_by_all(const std::string& path)
{
    const std::string file = absolute_path(path);
    if (!mode_alone_grants(file, S_IRGRP | S_IROTH))
        return false;
    for (std::string above = folder_of(file); !above.empty(); above = folder_of(above))
        if (!mode_alone_grants(above, S_IXGRP | S_IXOTH))
            return false;
    return true;
}

std::string link_target(const std::string& path)
{
    char target[PATH_MAX];
    const ssize_t length = readlink(path.c_str(), target, sizeof target);
    return length < 0 ? std::string() : std::string(target, static_cast<size_t>(length));
}

std::string absolute_path(const std::string& path)
{
    char resolved[PATH_MAX];
    if (realpath(path.c_str(), resolved))
        return resolved;
    if (path.starts_with('/'))
        return path;
    char working_folder[PATH_MAX];
    if (!getcwd(working_folder, sizeof working_folder))
        return path;
    const std::string relative = path.starts_with("./") ? path.substr(2) : path;
    return std::string(working_folder) + "/" + relative;
}

} // namespace op
