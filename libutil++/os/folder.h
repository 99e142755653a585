#pragma once

#include "libutil++/os/file.h"

namespace op {

/// Who may read what is created in a folder.
struct access_policy {
    mode_t file_mode = 0644;
    std::optional<gid_t> group;
};

/// An open directory, for writing safely where other users may plant files. Entries are reached relative to
/// its descriptor, and no symbolic link below it is followed. A `name` is one path component.
class folder {
public:
    /// `path` is trusted, and may lead through symbolic links. The policy applies to what is created later.
    static folder open(const std::string& path, access_policy policy = {});
    /// The same, but nothing if there is no such path.
    static std::optional<folder> open_if_present(const std::string& path, access_policy policy = {});
    /// The same as open(), after creating the path as `mkdir -p` does.
    static folder create(const std::string& path, access_policy policy = {});
    /// The same for a `path` that was the real_path() of a folder. Whoever could remove that folder may have
    /// put a symbolic link in its way, so none is followed.
    static folder create_again(const std::string& path, access_policy policy);

    const std::string& path() const { return path_; }
    std::string path_of(const std::string& name) const { return path_ + "/" + name; }
    /// Where it is now: an absolute path without symbolic links.
    std::string real_path() const;
    /// Whether that path leads to this folder.
    bool is_at(const std::string& path) const;
    int fd() const { return fd_.get(); }
    const access_policy& policy() const { return policy_; }

    /// Opens a subfolder. Nothing if there is no such entry; throws if there is one that cannot be entered.
    std::optional<folder> find(const std::string& name) const;
    /// Opens a subfolder, and creates it if it is missing.
    folder make(const std::string& name) const;
    /// Gives this folder the owner, group and mode that the policy asks for.
    void protect() const;
    /// The same for it and everything below it. Files whose names match one of the `spared` globs are left as
    /// they are, and so are the contents of such folders.
    void protect_tree(const strings& spared) const;
    strings list() const;
    /// Of the entry itself, as lstat() gives it. Nothing if it is missing.
    std::optional<struct stat> status(const std::string& name) const;
    /// Whether the entry is that open file or folder, which thus has not been removed, renamed or replaced.
    bool holds(const std::string& name, int open_file) const;

    /// A new, empty file that replaces whatever had the name. Its mode is the policy's, masked by `allowed`.
    unique_fd create_file(const std::string& name, mode_t allowed = 0777) const;
    /// The same for a path from untrusted data: folders are created, and ".." stops at this folder.
    unique_fd create_below(std::string_view path, mode_t allowed = 0777) const;
    /// Opens or creates a regular file to read and write, with further open() flags. Throws for a symbolic
    /// link, a special file, or a file with several hard links.
    unique_fd update_file(const std::string& name, int flags = 0, mode_t allowed = 0777) const;
    /// Atomic and durable: even after a power cut, the file holds either the old bytes or the new.
    void replace_file(const std::string& name, std::string_view bytes) const;

    void rename(const std::string& from, const std::string& to) const;
    /// Removes a file or a whole tree, if it is there.
    void remove(const std::string& name) const;
    /// Bytes that a file or tree takes, in whole 4 KB blocks.
    u64 footprint(const std::string& name) const;
    /// Makes created, renamed and removed entries durable.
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

/// The components of a path, with "." and ".." applied. A ".." at the top is dropped.
strings confined_components(std::string_view path);

/// Rounds a file's size up to the space that it takes on a typical file system.
constexpr u64 in_whole_blocks(u64 bytes)
{
    constexpr u64 block_size = 4096;
    return (bytes + block_size - 1) / block_size * block_size;
}

} // namespace op
