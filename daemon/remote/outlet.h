#pragma once

#include "libutil++/os/file.h"

#include <poll.h>

/// Reading and writing in a poll() loop. The descriptors may be shared with other processes, so they are left
/// in blocking mode, and used only once poll() has found them ready.
namespace op {

/// Bytes on their way to a descriptor. It does not own that.
class outlet {
public:
    explicit outlet(int fd) : fd_(fd) {}

    void add(std::string_view bytes);
    size_t backlog() const { return waiting_.size() - written_; }
    /// Whether to stop reading what feeds it.
    bool is_full() const { return backlog() >= 256 << 10; }
    /// A write has failed. Bytes are dropped from then on.
    bool is_broken() const { return is_broken_; }

    pollfd interest() const { return {backlog() != 0 ? fd_ : -1, POLLOUT, 0}; }
    void write_if_ready(const pollfd& polled);
    /// Waits until all is written.
    void flush();

private:
    int fd_;
    std::string waiting_;
    size_t written_ = 0;
    bool is_broken_ = false;
};

/// One read, which gives nothing at the end of the input or on an error.
std::string read_available(int fd);

struct pipe_ends {
    unique_fd read, write;
};
pipe_ends make_pipe();

} // namespace op
