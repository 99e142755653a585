#pragma once

#include "daemon/remote/message.h"
#include "daemon/remote/outlet.h"
#include "libutil++/os/process.h"

#include <span>

namespace op {

/// One end of the stream of messages through ssh. It sends heartbeats, and notices when they stop coming.
class message_link {
public:
    /// It owns neither descriptor.
    message_link(int input, int output, i64 timeout) : input_(input), output_(output), timeout_(timeout) {}

    void set_timeout(i64 timeout) { timeout_ = timeout; }
    /// Never waits.
    void send(const message& sent);
    bool is_full() const { return output_.is_full(); }
    void flush() { output_.flush(); }

    /// Sends and receives, and waits up to half a second for that or for one of `others`. Unless it
    /// `wants_messages`, it leaves them with the sender.
    void wait(std::span<pollfd> others, bool wants_messages = true);
    /// The next one that has arrived. Throws if the stream is garbled.
    std::optional<message> receive();
    /// Nothing more will arrive.
    bool is_dropped() const { return is_closed_ || is_silent_; }

private:
    int input_;
    outlet output_;
    i64 timeout_;
    std::string received_;
    i64 last_heard_ = monotonic_now(), last_sent_ = monotonic_now();
    bool is_closed_ = false, is_silent_ = false;
};

} // namespace op
