#pragma once

#include "libutil++/os/folder.h"

/// Whose folders root may keep a session in, and whose they become under sudo.
namespace op {

/// Who works in a session folder.
enum class tenant : u8 {
    daemon,  ///< root's daemon trusts root alone
    command, ///< operf, opimport or opcontrol, which under sudo also trust their caller
};

/// The user who ran this command as root, with sudo.
std::optional<uid_t> sudo_caller();

/// As root, throws if another user owns this folder, or can write in it.
void refuse_folder_of_others(const folder& place, tenant who);
/// As root, throws if the entry exists and belongs to another user.
void refuse_entry_of_others(const folder& place, const std::string& name, tenant who);
/// Throws if the path is a folder of root's that this user cannot change, and says how to take it back.
void refuse_roots_folder(const std::string& path);

/// Makes the user the owner of one folder, or of it and all folders below. That lets the user delete and
/// replace what they hold. Files stay root's, with their modes: some are private, and some are hard links to
/// installed programs.
void give_folder(const folder& place, uid_t user);
void give_folder_tree(const folder& place, uid_t user);

} // namespace op
