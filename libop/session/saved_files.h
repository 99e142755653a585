#pragma once

#include "libop/model/image.h"
#include "libutil++/os/folder.h"

#include <set>

/// A session's `saved` folder: binaries that may vanish, named by content.
namespace op {

class saved_files {
public:
    saved_files(const folder& session, u64 most_bytes);

    bool holds(u64 content_key) const { return keys_.contains(content_key); }
    bool is_in(const folder& session) const { return session.holds("saved", folder_.fd()); }
    u64 footprint() const { return footprint_; }
    /// Gives exactly `size` bytes of the original, or throws.
    using piece_reader = std::function<std::string(u64 offset, size_t size)>;
    /// Throws, with the cause and the cure, if there is no room. A private copy is for the collector's user
    /// alone.
    void copy(u64 content_key, u64 size, const piece_reader& read, bool is_public);
    /// False where a hard link cannot be made.
    bool link(u64 content_key, int fd, u64 size);
    void keep_only(const std::set<u64>& content_keys);

private:
    void recount();

    folder folder_;
    u64 most_bytes_;
    u64 footprint_ = 0;
    std::set<u64> keys_;
};

/// The name in `saved` of a file that has no checksum, and is checked by its content alone.
std::string name_of_link(u64 content_key);
/// Whether an open file is the build that was sampled, stripped or not. False for a negative descriptor.
bool is_build_of(const image& wanted, int fd);
/// The path of the session's copy of an image; empty if it has none.
std::string find_saved_file(const std::string& session_path, u64 content_key);
/// Whether a copy still has the checksum in its name. A hard link has none, and passes.
bool saved_file_is_intact(const std::string& path, int fd);

} // namespace op
