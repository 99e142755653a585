#pragma once

#include "libutil++/base/text.h"
#include "libutil++/base/warning_sink.h"

namespace op {

/// While it lives, warn() never waits: a thread of its own writes to stderr, which may be a file on a hung
/// disk, or a full pipe. Lines that there is no room for meanwhile are counted, and left out.
class background_log final : warning_sink {
public:
    /// With `largest_file`, stderr is a file that is emptied whenever it has grown past that size.
    explicit background_log(std::optional<u64> largest_file = std::nullopt);
    background_log(const background_log&) = delete;
    background_log& operator=(const background_log&) = delete;
    /// Waits a few seconds at most for the last lines to be written.
    ~background_log();

    /// Waits a moment at most for the lines so far to be written.
    void flush();
    /// Logs why, and ends the process with a failure. No destructor runs, since those wait for other threads.
    [[noreturn]] void exit_at_once(std::string_view problem);

private:
    struct queue;
    void receive(std::string_view line) override;

    std::shared_ptr<queue> queue_; ///< the thread shares it, and may outlive this object
};

} // namespace op
