#include "libpp/commands/periodic.h"

#include "libpp/commands/watching.h"
#include "libpp/profile/warnings.h"
#include "libpp/select/sessions.h"
#include "libpp/select/times.h"
#include "libutil++/base/error.h"

#include <csignal>

namespace op {
namespace {

using interval_list = std::vector<time_span>;

/// Writes reports one after the other to one output.
class report_series {
public:
    report_series(const opreport_request& request, report_source& source)
        : request_(request), origin_(request.origin()), source_(source), out_(request.output_file)
    {
    }

    /// The intervals of each report.
    std::vector<interval_list> periods_of(const interval_list& intervals) const
    {
        constexpr i64 each_interval_alone = 1;
        return group_into_periods(intervals, request_.period != 0 ? request_.period : each_interval_alone);
    }

    /// A period without selected samples gets no report, but its losses are told.
    void write(const interval_list& period)
    {
        const profile sampled = source_.read({.only = period});
        if (sum_of(sampled.totals).count == 0) {
            warn_about(sampled);
            return;
        }
        const report next{.sampled = sampled, .how = request_.how, .origin = origin_, .position = position_};
        out_.write_then_warn([&] { request_.format().write(next, out_); }, [&] { warn_about(sampled); });
        position_ = series_position::later;
    }

    bool has_written() const { return position_ == series_position::later; }

private:
    const opreport_request& request_;
    const report_origin origin_;
    report_source& source_;
    output out_;
    series_position position_ = series_position::first;
};

/// The intervals that were recorded after the one that ended at `last_end`. Merging a session's intervals
/// keeps that end. If it is gone, the session was reset or coarsened, and the clock decides.
interval_list intervals_after(const interval_list& all, i64 last_end)
{
    auto last_seen =
        std::find_if(all.rbegin(), all.rend(), [&](const time_span& span) { return span.end == last_end; });
    if (last_seen == all.rend())
        last_seen = std::find_if(all.rbegin(), all.rend(),
                                 [&](const time_span& span) { return span.start < last_end; });
    return {last_seen.base(), all.end()};
}

/// Whether no more samples from before --until can arrive.
bool has_passed_until(const report_source& source, i64 last_end)
{
    const i64 until = source.range().until;
    if (last_end >= until)
        return true;
    return wall_now() > until && std::ranges::none_of(source.sessions(), is_being_recorded);
}

void follow(const opreport_request& request, report_source& source, report_series& series, interval_list all)
{
    const signal_pipe signals({SIGINT, SIGTERM, SIGHUP});
    // Without --since, it starts with the latest period, as tail does.
    const bool starts_at_end = source.range().since == INT64_MIN && !all.empty();
    interval_list unreported = starts_at_end ? series.periods_of(all).back() : all;
    for (bool is_done = false; !is_done;) {
        std::vector<interval_list> periods = series.periods_of(unreported);
        unreported.clear();
        if (request.period != 0 && !periods.empty()) { // the last period may not be over
            unreported = std::move(periods.back());
            periods.pop_back();
        }
        for (const interval_list& period : periods)
            series.write(period);

        const i64 last_end = all.empty() ? INT64_MIN : all.back().end;
        const bool got_signal = wait_for_next_poll(signals);
        is_done = got_signal || has_passed_until(source, last_end);
        all = intervals_now(source);
        for (const time_span& arrived : intervals_after(all, last_end))
            unreported.push_back(arrived);
    }
    if (!unreported.empty())
        series.write(unreported);
}

} // namespace

void write_periodic_reports(const opreport_request& request, report_source& source)
{
    strings damage;
    interval_list all = source.intervals(&damage);
    for (const std::string& text : damage)
        warn(text);

    report_series series(request, source);
    if (request.follow) {
        follow(request, source, series, std::move(all));
        return;
    }
    for (const interval_list& period : series.periods_of(all))
        series.write(period);
    if (series.has_written())
        return;
    const profile whole = source.read_some(); // throws with the cause if no sample is selected
    if (whole.data.covered.empty())
        fail("these samples have no times, as OProfile stored none; leave out --interval");
}

} // namespace op
