#include "libutil++/os/progress.h"

#include "libutil++/base/format.h"
#include "libutil++/os/process.h"

#include <atomic>
#include <cstdio>

#include <unistd.h>

namespace op {
namespace {
std::atomic<bool> line_is_shown;
}

progress::progress(std::string activity)
    : activity_(std::move(activity)), next_time_(isatty(STDERR_FILENO) ? monotonic_now() + second : 0)
{
}

void progress::show(u64 done, u64 total)
{
    if (next_time_ == 0 || monotonic_now() < next_time_)
        return;
    next_time_ = monotonic_now() + 200 * millisecond;
    const std::string figure = total != 0 ? strf("{}%", done * 100 / total) : strf("{}", done);
    std::fputs(strf("\r{}: {}\033[K", activity_, figure).c_str(), stderr);
    line_is_shown = true;
}

void progress::erase()
{
    if (line_is_shown.exchange(false))
        std::fputs("\r\033[K", stderr);
}

} // namespace op
