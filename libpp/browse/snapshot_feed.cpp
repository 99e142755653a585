#include "libpp/browse/snapshot_feed.h"

#include "libpp/commands/watching.h"
#include "libutil++/base/error.h"

namespace op::browse {

snapshot_feed::snapshot_feed(const opreport_request& request, const specification& spec)
    : request_(request.report), is_live_(request.top), period_(request.period), source_(request_, spec)
{
}

void snapshot_feed::poll()
{
    if (is_live_)
        latest_ = latest_intervals(intervals_now(source_), period_);
}

bool snapshot_feed::is_due(const browser& viewer) const
{
    return shown_ != latest_ || (viewer.needs_lines() && !request_.options.inlines);
}

profile snapshot_feed::read()
{
    if (!is_live_)
        return source_.read_some();
    try {
        return latest_.empty() ? profile() : source_.read({.only = latest_});
    } catch (const error&) {
        const bool was_reset_meanwhile = latest_intervals(intervals_now(source_), period_) != latest_;
        if (!was_reset_meanwhile)
            throw;
        return {};
    }
}

void snapshot_feed::update(browser& viewer, const strings& other_warnings)
{
    // Debug data costs time and memory, so --top reads none until a page needs it.
    profile_options& options = request_.options;
    if (viewer.needs_lines())
        options.addresses = options.lines = options.inlines = options.code = true;

    std::unique_ptr<const snapshot> all = std::make_unique<const snapshot>(read());
    warnings_ = all->warnings;
    strings listed = other_warnings;
    listed.insert(listed.end(), warnings_.begin(), warnings_.end());
    viewer.show(std::move(all), std::move(listed));
    shown_ = latest_;
    constexpr size_t most_open_files = 128; // a build server runs new binaries all day
    source_.opener().close_unused(most_open_files);
}

} // namespace op::browse
