#include "libutil++/os/output.h"

#include "libutil++/base/error.h"

#include <csignal>
#include <utility>

namespace op {

output::~output()
{
    pass_on();
    if (stream_ && !path_.empty())
        std::fclose(stream_);
}

void output::write(std::string_view text)
{
    if (!stream_ && !(stream_ = path_.empty() ? stdout : std::fopen(path_.c_str(), "we")))
        fail("cannot write {}: {}; choose another output file", path_, errno_text());
    // stdio would write a page at a time, which makes the kernel's part twice as dear.
    constexpr size_t piece = 256 << 10;
    if (held_.size() + text.size() > piece)
        pass_on();
    if (text.size() > piece)
        send(text);
    else
        held_.append(text);
}

void output::pass_on()
{
    if (!held_.empty())
        send(held_);
    held_.clear();
}

void output::send(std::string_view bytes)
{
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    const bool sent =
        std::fwrite(bytes.data(), 1, bytes.size(), stream_) == bytes.size() && std::fflush(stream_) == 0;
    const int cause = errno;
    if (!sent && cause == EPIPE && warnings_)
        std::exchange(warnings_, nullptr)();
    pthread_sigmask(SIG_SETMASK, &before, nullptr); // which delivers the signal
    errno = cause;
}

void output::write_then_warn(const std::function<void()>& write_results,
                             const std::function<void()>& warn_about_them)
{
    warnings_ = warn_about_them;
    try {
        write_results();
        flush();
    } catch (...) {
        warnings_ = nullptr;
        throw;
    }
    if (warnings_)
        std::exchange(warnings_, nullptr)();
}

void output::flush()
{
    write("");
    pass_on();
    if (std::fflush(stream_) != 0 || std::ferror(stream_))
        fail_errno("cannot write", path_.empty() ? "to standard output" : path_);
}

} // namespace op
