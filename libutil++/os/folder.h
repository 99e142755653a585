#pragma once

#include "libutil++/os/file.h"

namespace op {

/// Who may read what is created in a folder.
struct access_policy {
    mode_t file_mode = 0644;
    std::optional<gid_t> group;
};

/// An open folder. Below it no symbolic link is followed and no name leads outside.
class folder {
public:
    /// The path itself is the caller's choice, and may hold links.
    static folder open(const std::string& path, access_policy policy = {});
    /// The same, after creating the path as `mkdir -p` does.
    static folder create(const std::string& path, access_policy policy = {});

    const std::string& path() const { return path_; }
    std::string path_of(const std::string& name) const { return path_ + "/" + name; }
    int fd() const { return fd_.get(); }
    const access_policy& policy() const { return policy_; }

    /// Nothing if there is no such entry; throws if there is one that cannot be entered.
    std::optional<folder> find(const std::string& name) const;
    /// Creates the folder if it is missing.
    folder make(const std::string& name) const;
    /// Applies the policy to this folder itself.
    void protect() const;
    /// And to all below it, except for the files in the folder named `spared`.
    void protect_tree(const std::string& spared) const;
    strings list() const;
    std::optional<struct stat> status(const std::string& name) const;

    /// A new, empty file that replaces whatever had the name.
    unique_fd create_file(const std::string& name, mode_t allowed = 0777) const;
    /// The same for a path from untrusted data: folders are created, and ".." stops at this folder.
    unique_fd create_below(std::string_view path, mode_t allowed = 0777) const;
    /// Opens or creates a regular file that has no other name.
    unique_fd update_file(const std::string& name, int flags = 0) const;
    /// Afterwards, even across a power cut, the file holds the old bytes or the new.
    void replace_file(const std::string& name, std::string_view bytes) const;

    void rename(const std::string& from, const std::string& to) const;
    /// Removes a file or a whole tree, if it is there.
    void remove(const std::string& name) const;
    /// Bytes that a file or tree takes, in whole 4 KB blocks.
    u64 footprint(const std::string& name) const;
    void sync() const;

private:
    folder(unique_fd fd, std::string path, access_policy policy)
        : fd_(std::move(fd)), path_(std::move(path)), policy_(policy)
    {
    }
    void apply_policy(int fd, mode_t mode) const;

    unique_fd fd_;
    std::string path_;
    access_policy policy_;
};

constexpr u64 in_whole_blocks(u64 bytes)
{
    return (bytes + 4095) / 4096 * 4096;
}

} // namespace op
