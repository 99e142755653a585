#include "libop/bundle/bundle_writer.h"

#include "libop/bundle/bundle_limits.h"
#include "libutil++/base/error.h"
#include "libutil++/os/process.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

namespace op {
namespace {

folder folder_for_bundle(const std::string& path)
{
    const bool has_folder = path.find('/') != std::string::npos;
    return folder::create(has_folder ? folder_of(path) + "/" : ".");
}

mode_t current_umask()
{
    const mode_t mask = umask(0);
    umask(mask);
    return mask;
}

} // namespace

bundle_writer::bundle_writer(const std::string& path)
    : name_(base_name(path)), holder_(folder_for_bundle(path)), draft_name_(strf(".opz-draft-{}", getpid())),
      tar_(archive_write_new(), archive_write_free)
{
    try {
        draft_ = holder_.create_file(draft_name_, 0600);
    } catch (const error&) {
        fail("cannot create {}: {}; choose a writable folder", path, errno_text());
    }
    const auto on_write = [](archive*, void* self, const void* bytes, size_t size) -> la_ssize_t {
        static_cast<bundle_writer*>(self)->take_tar_bytes({static_cast<const char*>(bytes), size});
        return static_cast<la_ssize_t>(size);
    };
    // GNU's format stores names as bytes, of any length.
    archive_write_set_format_gnutar(tar_.get());
    archive_write_set_bytes_in_last_block(tar_.get(), 1);
    archive_write_open(tar_.get(), this, nullptr, on_write, nullptr);
}

bundle_writer::~bundle_writer()
{
    if (!draft_)
        return;
    archive_write_fail(tar_.get()); // or it would pad the member that it is in
    unlinkat(holder_.fd(), draft_name_.c_str(), 0);
}

void bundle_writer::take_tar_bytes(std::string_view bytes)
{
    try {
        write_all(draft_.get(), packer_.feed(bytes), holder_.path_of(name_));
    } catch (const error& failure) {
        write_problem_ = failure.what();
    }
}

/// For the result of a call of libarchive.
void bundle_writer::check(long result)
{
    if (!write_problem_.empty())
        throw error(write_problem_);
    if (result < 0)
        fail("cannot write {}: {}", holder_.path_of(name_), archive_error_string(tar_.get()));
}

void bundle_writer::begin_member(std::string_view place, u64 size, mode_t mode, i64 mtime)
{
    const std::string path = join(confined_components(place), "/");
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_copy_pathname(entry.get(), path.c_str());
    archive_entry_set_mode(entry.get(), S_IFREG | mode);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
    archive_entry_set_mtime(entry.get(), static_cast<time_t>(mtime / second), 0);
    check(archive_write_header(tar_.get(), entry.get()));
    unpacked_bytes_ += unpacked_bytes_of(path, size);
    is_public_ = is_public_ && (mode & S_IROTH) != 0;
}

void bundle_writer::write_to_member(std::string_view bytes)
{
    check(archive_write_data(tar_.get(), bytes.data(), bytes.size()));
}

void bundle_writer::add(std::string_view place, std::string_view bytes, bool is_public)
{
    begin_member(place, bytes.size(), is_public ? 0644 : 0600, wall_now());
    write_to_member(bytes);
}

void bundle_writer::add_copy(std::string_view place, int file, bool is_public)
{
    constexpr u64 copied_piece = 128 << 10;
    const struct stat status = status_of(file);
    const auto size = static_cast<u64>(status.st_size);
    const mode_t execute_bits = status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH);
    begin_member(place, size, execute_bits | (is_public ? 0644 : 0600), nanoseconds(status.st_mtim));
    for (u64 offset = 0; offset < size; offset += copied_piece) {
        const auto wanted = static_cast<size_t>(std::min(copied_piece, size - offset));
        const std::string piece = read_at(file, offset, wanted);
        if (piece.size() != wanted)
            fail("cannot pack {}: its original shrank while it was copied; try again", place);
        write_to_member(piece);
    }
}

void bundle_writer::finish()
{
    const std::string path = holder_.path_of(name_);
    check(archive_write_close(tar_.get()));
    write_all(draft_.get(), packer_.feed({}, /*is_last=*/true), path);
    if (is_public_)
        fchmod(draft_.get(), 0666 & ~current_umask());
    if (fdatasync(draft_.get()) != 0)
        fail_errno("cannot write", path);
    if (unpacked_bytes_ > most_unpacked_bytes(size_of(draft_.get())))
        warn(strf("{} expands too far for reports to read it; unpack it with tar, and give them the folder",
                  path));
    if (renameat(holder_.fd(), draft_name_.c_str(), holder_.fd(), name_.c_str()) != 0)
        fail_errno("cannot write", path);
    draft_ = {};
    holder_.sync();
}

} // namespace op
