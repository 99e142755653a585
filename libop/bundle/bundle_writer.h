#pragma once

#include "libutil++/base/zstd.h"
#include "libutil++/os/folder.h"

struct archive;

namespace op {

/// Writes a bundle. A file that has its name already stays as it is until finish() succeeds.
class bundle_writer {
public:
    explicit bundle_writer(const std::string& path);
    bundle_writer(const bundle_writer&) = delete;
    bundle_writer& operator=(const bundle_writer&) = delete;
    ~bundle_writer();

    /// `place` is a path from the top of the archive; ".." stops there.
    void add(std::string_view place, std::string_view bytes, bool is_public);
    /// Keeps the file's mtime and whether it can be executed.
    void add_copy(std::string_view place, int file, bool is_public);
    /// Puts the bundle on stable storage. Others may read it only if all of its members are public.
    void finish();

private:
    void begin_member(std::string_view place, u64 size, mode_t mode, i64 mtime);
    void write_to_member(std::string_view bytes);
    void take_tar_bytes(std::string_view bytes);
    void check(long result);

    std::string name_;
    folder holder_;
    std::string draft_name_;
    unique_fd draft_; ///< until it has the bundle's name
    zstd_packer packer_;
    std::string write_problem_; ///< since nothing may be thrown through libarchive
    u64 unpacked_bytes_ = 0;
    bool is_public_ = true;
    std::unique_ptr<archive, int (*)(archive*)> tar_; ///< last, since freeing it may write
};

} // namespace op
