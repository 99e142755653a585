#include "daemon/remote/session_sender.h"

#include "libop/session/manifest_file.h"
#include "libop/session/saved_files.h"
#include "libutil++/elf/zip_archive.h"

namespace op {

void session_sender::queue(message last)
{
    parcels_.push_back({std::move(last)});
}

void session_sender::queue_growth_of(const std::string& folder_path)
{
    for (const std::string& name : list_folder(strf("{}/{}", session_, folder_path))) {
        const std::string inner = strf("{}/{}", folder_path, name), path = strf("{}/{}", session_, inner);
        struct stat status {};
        if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        const auto size = static_cast<u64>(status.st_size);
        const u64 start = std::exchange(queued_lengths_[inner], size);
        if (size > start)
            parcels_.push_back({{.kind = message_kind::session_piece, .name = inner}, path, {}, start, size});
    }
}

/// The manifest is read first. The files of the segments that it lists only grow, so they hold all that it
/// commits.
void session_sender::look_for_commit()
{
    std::string bytes = read_file(session_ + "/manifest").value_or("");
    if (bytes.empty() || bytes == last_manifest_)
        return;
    strings damage; // the host will find it too
    for (const segment_entry& entry : load_manifest(folder::open(session_), bytes, damage).segments) {
        queue_growth_of(strf("segments/{}", entry.id));
        queue_growth_of(strf("segments/{}/images", entry.id));
    }
    last_manifest_ = bytes;
    queue({.kind = message_kind::manifest, .bytes = std::move(bytes)});
}

void session_sender::queue_binary(u64 content_key, const std::string& recorded_path)
{
    const std::string copy = find_saved_file(session_, content_key);
    const std::string& path = copy.empty() ? recorded_path : copy;
    unique_fd file = open_file_or_member(path);
    const bool is_public = file && (status_of(file.get()).st_mode & S_IROTH) != 0;
    if (file) {
        const u64 size = size_of(file.get());
        parcels_.push_back({{message_kind::binary_piece}, path, std::move(file), 0, size});
    }
    queue({message_kind::binary_ended, is_public});
}

void session_sender::feed(message_link& link)
{
    while (!parcels_.empty() && !link.is_full()) {
        parcel& next = parcels_.front();
        if (next.path.empty()) {
            link.send(next.carrier);
            parcels_.pop_front();
            continue;
        }
        if (!next.file)
            next.file = open_regular(next.path);
        const auto wanted = static_cast<size_t>(std::min<u64>(next.end - next.start, largest_file_piece));
        next.carrier.bytes = read_at(next.file.get(), next.start, wanted);
        next.start += next.carrier.bytes.size();
        if (next.carrier.bytes.empty()) // all is sent, or its segment has been dropped
            parcels_.pop_front();
        else
            link.send(next.carrier);
    }
}

} // namespace op
