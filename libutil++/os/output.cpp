#include "libutil++/os/output.h"

#include "libutil++/base/error.h"

#include <csignal>
#include <utility>

namespace op {
namespace {

/// stdio alone would write a page at a time, which doubles the time spent in the kernel.
constexpr size_t output_buffer_size = 256 << 10;

/// Returns the thread's previous signal mask.
sigset_t block_sigpipe()
{
    sigset_t only_sigpipe;
    sigemptyset(&only_sigpipe);
    sigaddset(&only_sigpipe, SIGPIPE);
    sigset_t previous;
    pthread_sigmask(SIG_BLOCK, &only_sigpipe, &previous);
    return previous;
}

} // namespace

output::~output()
{
    send_buffer();
    if (stream_ && !path_.empty())
        std::fclose(stream_);
}

void output::open_stream()
{
    stream_ = path_.empty() ? stdout : std::fopen(path_.c_str(), "we");
    if (!stream_)
        fail("cannot write {}: {}; choose another output file", path_, errno_text());
}

void output::write(std::string_view text)
{
    if (!stream_)
        open_stream();
    if (buffer_.size() + text.size() > output_buffer_size)
        send_buffer();
    if (text.size() > output_buffer_size)
        send(text);
    else
        buffer_.append(text);
}

void output::send_buffer()
{
    if (!buffer_.empty())
        send(buffer_);
    buffer_.clear();
}

/// A failure stays in the stream's error flag and in errno, where flush() finds it.
void output::send(std::string_view bytes)
{
    const sigset_t previous_mask = block_sigpipe();
    bool is_sent = std::fwrite(bytes.data(), 1, bytes.size(), stream_) == bytes.size();
    if (is_sent)
        is_sent = std::fflush(stream_) == 0;
    const int cause = errno;
    if (!is_sent && cause == EPIPE)
        give_pending_warnings();
    pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr); // a pending SIGPIPE ends the program here
    errno = cause;
}

void output::give_pending_warnings()
{
    const std::function<void()> give_warnings = std::exchange(pending_warnings_, nullptr);
    if (give_warnings)
        give_warnings();
}

void output::write_then_warn(const std::function<void()>& write_results,
                             const std::function<void()>& warn_about_them)
{
    pending_warnings_ = warn_about_them;
    try {
        write_results();
        flush();
    } catch (...) {
        pending_warnings_ = nullptr;
        throw;
    }
    give_pending_warnings();
}

void output::flush()
{
    if (!stream_) // an empty result still creates its file
        open_stream();
    send_buffer();
    if (std::fflush(stream_) != 0 || std::ferror(stream_))
        fail_errno("cannot write", path_.empty() ? "to standard output" : path_);
}

} // namespace op
