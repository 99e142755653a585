#include "libutil++/os/progress.h"

#include "libutil++/base/format.h"
#include "libutil++/base/status_line.h"
#include "libutil++/os/process.h"

#include <unistd.h>

namespace op {
namespace {

constexpr i64 progress_delay = second;
constexpr i64 progress_update_period = 200 * millisecond;

} // namespace

progress::progress(std::string activity)
    : activity_(std::move(activity)), is_on_terminal_(isatty(STDERR_FILENO) != 0),
      next_update_time_(monotonic_now() + progress_delay)
{
}

progress::~progress()
{
    erase_status_line();
}

void progress::show(u64 done, u64 total)
{
    if (!is_on_terminal_ || monotonic_now() < next_update_time_)
        return;
    next_update_time_ = monotonic_now() + progress_update_period;
    const std::string figure = total != 0 ? strf("{}%", done * 100 / total) : strf("{}", done);
    show_status_line(strf("{}: {}", activity_, figure));
}

} // namespace op
