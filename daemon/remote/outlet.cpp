#include "daemon/remote/outlet.h"

#include "libutil++/base/error.h"

#include <climits>

#include <fcntl.h>
#include <unistd.h>

namespace op {

void outlet::add(std::string_view bytes)
{
    if (is_broken_)
        return;
    if (written_ > waiting_.size() / 2)
        waiting_.erase(0, std::exchange(written_, 0));
    waiting_ += bytes;
}

void outlet::write_if_ready(const pollfd& polled)
{
    if (polled.revents == 0 || backlog() == 0)
        return;
    // A pipe that is ready has room for this much.
    const ssize_t done = write(fd_, waiting_.data() + written_, std::min<size_t>(backlog(), PIPE_BUF));
    if (done >= 0) {
        written_ += static_cast<size_t>(done);
    } else if (errno != EINTR && errno != EAGAIN) {
        is_broken_ = true;
        written_ = waiting_.size();
    }
}

void outlet::flush()
{
    while (backlog() != 0) {
        pollfd polled = interest();
        poll(&polled, 1, -1);
        write_if_ready(polled);
    }
}

std::string read_available(int fd)
{
    char buffer[32768];
    const ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof buffer));
    return {buffer, got > 0 ? static_cast<size_t>(got) : 0};
}

pipe_ends make_pipe()
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        fail_errno("cannot make a pipe");
    return {unique_fd(ends[0]), unique_fd(ends[1])};
}

} // namespace op
