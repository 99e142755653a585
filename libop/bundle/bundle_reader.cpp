#include "libop/bundle/bundle_reader.h"

#include "libop/bundle/bundle_limits.h"
#include "libutil++/base/error.h"
#include "libutil++/base/zstd.h"

#include <archive.h>
#include <archive_entry.h>

namespace op {
namespace {

constexpr std::string_view zstd_magic = "\x28\xb5\x2f\xfd";
constexpr size_t longest_member_path = 4096, deepest_member_path = 100;

class bundle_unpacker {
public:
    bundle_unpacker(const std::string& path, unique_fd file)
        : path_(path), file_(std::move(file)), limit_(most_unpacked_bytes(size_of(file_.get()))),
          tar_(archive_read_new(), archive_read_free)
    {
    }

    void unpack(const folder& into)
    {
        archive_read_support_format_tar(tar_.get());
        check(archive_read_open(tar_.get(), this, nullptr, on_read, nullptr));
        archive_entry* entry = nullptr;
        while (check(archive_read_next_header(tar_.get(), &entry)) != ARCHIVE_EOF)
            unpack_member(entry, into);
        while (!expand_more().empty()) { // the frame's checksum follows the end of the tar file
        }
    }

private:
    [[noreturn]] void fail_damaged(std::string_view cause) const
    {
        fail("{} is damaged: {}; copy it again, as a binary file", path_, cause);
    }

    void keep_within_limit(u64 bytes) const
    {
        if (bytes > limit_)
            fail("{} expands past the limit of {} MB for a bundle of its size; if you trust it, unpack it "
                 "with "
                 "tar, and give the folder",
                 path_, limit_ >> 20);
    }

    /// The next bytes of the tar file; none at its end.
    std::string_view expand_more()
    {
        constexpr size_t piece_size = 512; // zstd can make 16 MB of so many bytes
        expanded_.clear();
        while (expanded_.empty()) {
            const std::string piece = read_at(file_.get(), position_, piece_size);
            if (piece.empty() && !stream_.is_at_end_of_frame())
                fail_damaged("it is cut short");
            if (piece.empty())
                break;
            position_ += piece.size();
            try {
                stream_.feed(piece, expanded_, SIZE_MAX);
            } catch (const error& failure) {
                fail_damaged(failure.what());
            }
        }
        tar_bytes_ += expanded_.size();
        keep_within_limit(tar_bytes_);
        return expanded_;
    }

    static la_ssize_t on_read(archive*, void* data, const void** bytes)
    {
        auto& self = *static_cast<bundle_unpacker*>(data);
        try {
            const std::string_view more = self.expand_more();
            *bytes = more.data();
            return static_cast<la_ssize_t>(more.size());
        } catch (const error& failure) { // nothing may be thrown through libarchive
            self.read_problem_ = failure.what();
            return ARCHIVE_FATAL;
        }
    }

    /// For the result of a call of libarchive. It warns of names that are not in the locale's encoding.
    la_ssize_t check(la_ssize_t result) const
    {
        if (!read_problem_.empty())
            throw error(read_problem_);
        const char* const cause = archive_error_string(tar_.get());
        if (result < 0 && result != ARCHIVE_WARN)
            fail_damaged(cause ? cause : "it holds no tar file");
        return result;
    }

    void check_member(archive_entry* entry, const std::string& place) const
    {
        const auto refuse = [&](std::string_view why) {
            constexpr size_t longest_quote = 200;
            fail("{} is refused, since its member {} {}; oparchive makes no such bundle", path_,
                 place.substr(0, longest_quote), why);
        };
        const mode_t type = archive_entry_filetype(entry);
        if ((type != S_IFREG && type != S_IFDIR) || archive_entry_hardlink(entry))
            refuse("is a link or a special file");
        if (place.starts_with('/') || strf("/{}/", place).find("/../") != std::string::npos)
            refuse("lies outside it");
        if (place.size() > longest_member_path || confined_components(place).size() > deepest_member_path)
            refuse("has too long a path");
    }

    void unpack_member(archive_entry* entry, const folder& into)
    {
        const char* const name = archive_entry_pathname(entry);
        const std::string place = name ? name : "";
        check_member(entry, place);
        const auto size = static_cast<u64>(archive_entry_size(entry));
        keep_within_limit(size);
        unpacked_bytes_ += unpacked_bytes_of(place, size);
        keep_within_limit(unpacked_bytes_);
        if (archive_entry_filetype(entry) == S_IFDIR)
            return;

        const unique_fd copy = into.create_below(place, 0600);
        char buffer[65536];
        for (u64 left = size; left != 0;) {
            const auto wanted = static_cast<size_t>(std::min<u64>(left, sizeof buffer));
            const la_ssize_t got = check(archive_read_data(tar_.get(), buffer, wanted));
            if (got <= 0)
                fail_damaged("a member is cut short");
            write_all(copy.get(), {buffer, static_cast<size_t>(got)}, into.path_of(place));
            left -= static_cast<u64>(got);
        }
        // OProfile's sessions know a binary by its mtime.
        const timespec mtime{archive_entry_mtime(entry), 0}, times[] = {mtime, mtime};
        futimens(copy.get(), times);
    }

    const std::string& path_;
    unique_fd file_;
    u64 limit_;
    u64 position_ = 0, tar_bytes_ = 0, unpacked_bytes_ = 0;
    zstd_stream stream_;
    std::string expanded_;
    std::string read_problem_;
    std::unique_ptr<archive, int (*)(archive*)> tar_;
};

} // namespace

void unpack_bundle(const std::string& path, const folder& into)
{
    unique_fd file = open_regular(path);
    if (!file)
        fail_errno("cannot read", path);
    if (read_at(file.get(), 0, zstd_magic.size()) != zstd_magic)
        fail("{} is not a bundle{}; make one with oparchive -o FILE.opz", path,
             size_of(file.get()) == 0 ? ": it is empty" : "");
    bundle_unpacker(path, std::move(file)).unpack(into);
}

} // namespace op
