#pragma once

#include "daemon/remote/link.h"

#include <deque>

namespace op {

/// On the board: sends the host what a collector commits to a session, and the binaries that it asks for.
class session_sender {
public:
    explicit session_sender(std::string session) : session_(std::move(session)) {}

    /// Queues what has been committed since the last call, and then the manifest.
    void look_for_commit();
    void queue_binary(u64 content_key, const std::string& recorded_path);
    void queue(message last);
    /// Sends from the queue, until the link is full.
    void feed(message_link& link);
    bool is_idle() const { return parcels_.empty(); }

private:
    /// A range of a file, which goes in copies of `carrier`; without a file, only that message.
    struct parcel {
        message carrier;
        std::string path;
        unique_fd file; ///< opened when its turn comes
        u64 start = 0, end = 0;
    };
    void queue_growth_of(const std::string& folder_path);

    std::string session_;
    std::string last_manifest_;
    std::map<std::string, u64> queued_lengths_; ///< by the path within the session
    std::deque<parcel> parcels_;
};

} // namespace op
