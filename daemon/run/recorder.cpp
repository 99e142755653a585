#include "daemon/run/recorder.h"

#include "daemon/system/accounts.h"
#include "libutil++/os/heap.h"
#include "libutil++/os/process.h"

#include <future>

#include <sys/resource.h>
#include <unistd.h>

namespace op {
namespace {

/// Runs a step on the store's thread, where nothing may throw.
recorder::outcome problem_of(const std::function<void()>& step)
{
    try {
        if (step)
            step();
        return std::nullopt;
    } catch (const std::exception& cause) {
        return cause.what();
    }
}

} // namespace

access_policy policy_for(const settings& s, bool system_wide)
{
    if (!s.group.empty())
        return {0640, group_id_of(s.group)};
    const bool is_private = system_wide || s.record_command;
    return {is_private ? 0600U : 0644U};
}

recorder::recorder(const collection_request& request)
    : chosen_(request.chosen), collector_(request, std::bind_front(&recorder::on_file_sampled, this))
{
    use_small_heap();
    // For this thread alone, and only where allowed: it must get to the rings before they fill.
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) - 10);
}

void recorder::on_file_sampled(const image& described, const file_reference& file, bool is_prominent)
{
    worker_.post([=, this] {
        const outcome problem = problem_of([&] { store_->notice(described, file, is_prominent); });
        if (problem)
            warn(*problem);
    });
}

void recorder::write_to(session_dir& place)
{
    write_lazily_to(place, false);
    store_->writer(); // the worker has nothing to do yet
}

void recorder::write_lazily_to(session_dir& place, bool rotate)
{
    place_ = &place;
    const auto open = [&place, rotate]() mutable {
        if (rotate)
            place.rotate();
        rotate = false;
        return place.open_current();
    };
    const size_t most_watched_files = std::min<size_t>(256, collector_.file_budget() / 4);
    store_.emplace(open, collector_.info(), chosen_.max_size, most_watched_files);
}

void recorder::start()
{
    if (sampling_)
        return;
    sampling_ = true;
    interval_start_ = monotonic_now();
    collector_.source().enable(true);
}

void recorder::stop()
{
    collector_.source().enable(false);
    if (sampling_)
        commit(collector_.take(), {});
    sampling_ = false;
}

/// Returns the interval's span. Its length comes from the monotonic clock, and its end from the wall clock.
time_span recorder::end_interval()
{
    const i64 now = monotonic_now();
    const i64 end = std::max<i64>(wall_now(), 1);
    const i64 length = sampling_ ? now - interval_start_ : 0;
    time_span span{std::max<i64>(0, end - length), end};
    const bool wall_clock_has_jumped = std::abs(span.start - last_end_) >= millisecond || end < last_end_;
    if (sampling_ && !wall_clock_has_jumped) // so that intervals join exactly
        span.start = last_end_;
    interval_start_ = now;
    last_end_ = end;
    return span;
}

void recorder::store_interval(finished_samples taken, time_span span, bool force)
{
    for (const counter_time& time : taken.samples.trouble.counter_times) {
        const bool was_multiplexed = time.counted < time.wanted / 10 * 9;
        if (was_multiplexed)
            store_->add_note(strf("{} had a counter for only part of the time, so its counts are too "
                                  "low; sample fewer events at once",
                                  time.event));
    }
    store_->store(std::move(taken), span, force);
}

/// Logs when writing starts to fail, and when it works again.
void recorder::note_write_problem(const outcome& problem, bool is_reported_elsewhere)
{
    const std::lock_guard lock(problem_mutex_);
    if (problem != problem_ && !is_reported_elsewhere)
        warn(problem ? *problem + "; samples are held in memory until there is room" : "writing again");
    problem_ = problem;
}

void recorder::commit(finished_samples taken, commit_job job)
{
    const time_span span = end_interval();
    trouble_ += taken.samples.trouble;
    samples_taken_ += taken.samples.busy_total();
    ++commits_under_way_;
    const auto finished = std::make_shared<finished_samples>(std::move(taken)); // a job must be copyable
    worker_.post([this, finished, span, job = std::move(job)] {
        const outcome write_problem =
            problem_of([&] { store_interval(std::move(*finished), span, job.force); });
        const outcome later_problem = problem_of(job.then);
        trim_heap();
        note_write_problem(write_problem, job.done != nullptr);
        --commits_under_way_;
        if (job.done)
            job.done(job.then ? later_problem : write_problem);
    });
}

bool recorder::step(std::span<const int> others)
{
    constexpr size_t largest_open_interval = 2'000'000; // table entries
    const bool is_wanted = collector_.step(others);
    const i64 now = monotonic_now();
    bool is_too_large = false;
    if (now >= next_size_check_) {
        next_size_check_ = now + second;
        is_too_large = collector_.rough_size() > largest_open_interval;
    }
    const bool is_due = is_too_large || now - interval_start_ >= chosen_.flush_interval;
    if (is_due && sampling_ && commits_under_way_ == 0)
        commit(collector_.take(), {.force = false});
    return is_wanted;
}

void recorder::flush(completion done)
{
    commit(collector_.take(), {.done = std::move(done)});
}

void recorder::reset(completion done)
{
    const auto start_anew = [this] {
        place_->reset();
        store_->close();
        store_->writer();
    };
    commit(collector_.take(), {.force = false, .then = start_anew, .done = std::move(done)});
}

void recorder::save(const std::string& name, completion done)
{
    const auto save_and_start_anew = [this, name] {
        store_->store({}, {}, true); // throws if samples are still held back
        place_->save(name);
        store_->close();
        store_->writer();
    };
    commit(collector_.take(), {.then = save_and_start_anew, .done = std::move(done)});
}

void recorder::finish(std::optional<cpu_usage> usage)
{
    collector_.source().enable(false);
    const auto result = std::make_shared<std::promise<outcome>>();
    commit(collector_.take_last(usage),
           {.done = [result](const outcome& problem) { result->set_value(problem); }});
    sampling_ = false;
    const outcome problem = result->get_future().get();
    if (problem)
        fail("{}; the last samples are lost", *problem);
}

recorder::outcome recorder::write_problem()
{
    const std::lock_guard lock(problem_mutex_);
    return problem_;
}

} // namespace op
