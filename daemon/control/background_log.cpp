#include "daemon/control/background_log.h"

#include "libutil++/base/error.h"
#include "libutil++/os/file.h"

#include <condition_variable>
#include <mutex>
#include <thread>

#include <unistd.h>

namespace op {
namespace {

constexpr size_t most_waiting_log_bytes = 64 << 10;

/// Not through stdio, whose lock would hold up exit() if this hangs.
void write_to_stderr(std::string_view text)
{
    try {
        write_all(STDERR_FILENO, text, "the log");
    } catch (const error&) { // there is nowhere to say so
    }
}

void empty_log_if_larger(u64 largest_file)
{
    const bool is_full = lseek(STDERR_FILENO, 0, SEEK_END) > static_cast<off_t>(largest_file);
    if (is_full && ftruncate(STDERR_FILENO, 0) == 0)
        write_to_stderr(warning_line("the log was full, and starts again"));
}

} // namespace

struct background_log::queue {
    std::mutex mutex;
    std::condition_variable changed;
    std::string waiting;
    u64 lines_left_out = 0;
    bool is_writing = false, is_closed = false;
    std::thread writer;

    void write_until_closed(std::optional<u64> largest_file)
    {
        std::unique_lock lock(mutex);
        while (true) {
            changed.wait(lock, [&] { return !waiting.empty() || is_closed; });
            if (waiting.empty())
                return;
            is_writing = true;
            std::string text = std::exchange(waiting, {});
            if (const u64 lines = std::exchange(lines_left_out, 0))
                text += warning_line(strf("{} messages were left out, since the log was too slow", lines));
            lock.unlock();
            if (largest_file)
                empty_log_if_larger(*largest_file);
            write_to_stderr(text);
            lock.lock();
            is_writing = false;
            changed.notify_all();
        }
    }

    bool wait_until_written(std::chrono::seconds patience)
    {
        std::unique_lock lock(mutex);
        return changed.wait_for(lock, patience, [&] { return waiting.empty() && !is_writing; });
    }

    void close()
    {
        const std::lock_guard lock(mutex);
        is_closed = true;
        changed.notify_all();
    }
};

background_log::background_log(std::optional<u64> largest_file) : queue_(std::make_shared<queue>())
{
    queue_->writer =
        std::thread([shared = queue_, largest_file] { shared->write_until_closed(largest_file); });
    divert_warnings(this);
}

background_log::~background_log()
{
    divert_warnings(nullptr);
    queue_->close();
    if (queue_->wait_until_written(std::chrono::seconds(10)))
        queue_->writer.join();
    else
        queue_->writer.detach();
}

void background_log::flush()
{
    queue_->wait_until_written(std::chrono::seconds(1));
}

void background_log::receive(std::string_view line)
{
    const std::lock_guard lock(queue_->mutex);
    if (queue_->waiting.size() < most_waiting_log_bytes)
        queue_->waiting += line;
    else
        ++queue_->lines_left_out;
    queue_->changed.notify_all();
}

void background_log::exit_at_once(std::string_view problem)
{
    warn(problem);
    flush();
    _exit(error::failure_status);
}

} // namespace op
