#include "libop/session/session_owner.h"

#include "libutil++/base/error.h"

#include <cstdlib>

#include <sys/xattr.h>
#include <unistd.h>

namespace op {
namespace {

constexpr uid_t root_id = 0;

/// Nothing unless this is root, and the variable holds the id of a user or group other than root.
std::optional<u32> id_from_sudo(const char* variable)
{
    const char* text = std::getenv(variable);
    if (geteuid() != root_id || !text)
        return std::nullopt;
    const u64 id = parse_number(text).value_or(root_id);
    if (id == root_id || id >= UINT32_MAX)
        return std::nullopt;
    return static_cast<u32>(id);
}

bool is_trusted_id(u32 id, const char* sudo_variable, tenant who)
{
    return id == root_id || (who == tenant::command && id == id_from_sudo(sudo_variable));
}

void refuse_other_owner(const std::string& path, const struct stat& status, tenant who)
{
    if (!is_trusted_id(status.st_uid, "SUDO_UID", who))
        fail("{} belongs to user {}, who could remove or replace what root keeps there; give it to root with "
             "chown, or choose a new folder with --session-dir",
             path, status.st_uid);
}

bool others_can_write(const folder& place, const struct stat& status, tenant who)
{
    if ((status.st_mode & S_IWOTH) != 0)
        return true;
    if ((status.st_mode & S_IWGRP) == 0) // with an ACL, these bits bound all of its users and groups
        return false;
    const bool has_acl = fgetxattr(place.fd(), "system.posix_acl_access", nullptr, 0) > 0;
    return has_acl || !is_trusted_id(status.st_gid, "SUDO_GID", who);
}

} // namespace

std::optional<uid_t> sudo_caller()
{
    return id_from_sudo("SUDO_UID");
}

void refuse_folder_of_others(const folder& place, tenant who)
{
    if (geteuid() != root_id)
        return;
    const struct stat status = status_of(place.fd());
    refuse_other_owner(place.path(), status, who);
    if (others_can_write(place, status, who))
        fail("{} can be written by other users, who could disturb what root keeps there; forbid that with "
             "chmod go-w, or choose a new folder with --session-dir",
             place.path());
}

void refuse_entry_of_others(const folder& place, const std::string& name, tenant who)
{
    const std::optional<struct stat> status = place.status(name);
    if (geteuid() == root_id && status)
        refuse_other_owner(name == "." ? place.path() : place.path_of(name), *status, who);
}

void refuse_roots_folder(const std::string& path)
{
    struct stat status {};
    const bool is_roots =
        lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == root_id;
    const bool is_denied = access(path.c_str(), W_OK) != 0 && errno == EACCES;
    // Below a folder of root's, such as /var/lib, it was never the user's to take back.
    const bool lies_in_users_folder = access((folder_of(absolute_path(path)) + "/").c_str(), W_OK) == 0;
    if (is_roots && is_denied && lies_in_users_folder)
        fail("cannot write in {0}, which root has made; take it back with 'sudo find {0} -type d -exec chown "
             "{1} {{}} +', or choose another --session-dir",
             path, geteuid());
}

void give_folder(const folder& place, uid_t user)
{
    constexpr auto unchanged_group = static_cast<gid_t>(-1);
    // The group that --group has named stays.
    const gid_t group =
        place.policy().group ? unchanged_group : id_from_sudo("SUDO_GID").value_or(unchanged_group);
    if (fchown(place.fd(), user, group) != 0)
        fail_errno("cannot change the owner of", place.path());
}

void give_folder_tree(const folder& place, uid_t user)
{
    // From the bottom up, so that the user cannot change a folder while it is walked.
    for (const std::string& name : place.list()) {
        const std::optional<struct stat> status = place.status(name);
        const std::optional<folder> below =
            status && S_ISDIR(status->st_mode) ? place.find(name) : std::nullopt;
        if (below)
            give_folder_tree(*below, user);
    }
    give_folder(place, user);
}

} // namespace op
