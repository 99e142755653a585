#include "daemon/run/recorder.h"

#include "daemon/system/accounts.h"
#include "libutil++/os/heap.h"
#include "libutil++/os/process.h"

#include <future>

#include <sys/resource.h>
#include <unistd.h>

namespace op {
namespace {

// These bound the memory that a slow or hung disk can cost. An interval's size is in table entries.
constexpr size_t largest_open_interval = 2'000'000;
constexpr size_t largest_overdue_interval = 200'000;
constexpr size_t most_waiting_notices = 8192;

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
    : chosen_(request.chosen), is_sent_on_(request.is_sent_on),
      collector_(request, std::bind_front(&recorder::on_file_sampled, this))
{
    use_small_heap();
    // For this thread alone, and only where allowed: it must get to the rings before they fill.
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) - 10);
}

void recorder::on_file_sampled(const image& described, const file_reference& file, bool is_prominent)
{
    if (worker_.backlog() >= most_waiting_notices) // the keeper also gets the file when the interval ends
        return;
    worker_.post([=, this] {
        const outcome problem = problem_of([&] { session_->store().notice(described, file, is_prominent); });
        if (problem)
            warn(*problem);
    });
}

void recorder::prepare_session(session_dir& place, bool rotate, live_session::furnisher furnish)
{
    place_ = &place;
    const size_t most_watched_files = std::min<size_t>(256, collector_.file_budget() / 4);
    session_.emplace(place, live_session::plan{.store = {.info = collector_.info(),
                                                         .max_size = chosen_.max_size,
                                                         .most_watched_files = most_watched_files,
                                                         .write_interval = chosen_.write_interval,
                                                         .history = chosen_.history,
                                                         .is_sent_on = is_sent_on_},
                                               .rotate = rotate,
                                               .furnish = std::move(furnish)});
}

void recorder::write_to(session_dir& place, live_session::furnisher furnish)
{
    prepare_session(place, /*rotate=*/false, std::move(furnish));
    session_->store().writer(); // the worker has nothing to do yet
}

void recorder::write_lazily_to(session_dir& place, bool rotate)
{
    prepare_session(place, rotate, {});
}

void recorder::start()
{
    if (sampling_)
        return;
    sampling_ = true;
    collector_.enable(true);
    interval_start_ = monotonic_now();
}

void recorder::stop()
{
    collector_.enable(false);
    if (sampling_ && has_too_many_commits())
        count_as_unstored(collector_.take());
    else if (sampling_)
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
    session_->keep_in_place();
    for (const counter_time& time : taken.samples.trouble.counter_times) {
        const bool was_multiplexed = time.counted < time.wanted / 10 * 9;
        if (was_multiplexed)
            session_->store().add_note(
                strf("{} had a counter for only part of the time, so its counts are too "
                     "low; sample fewer events at once",
                     time.event));
    }
    session_->store().store(std::move(taken), span, force);
}

/// Logs when writing starts to fail, and when it works again.
void recorder::note_write_problem(const outcome& problem, bool is_reported_elsewhere)
{
    const std::lock_guard lock(problem_mutex_);
    if (problem != problem_ && !is_reported_elsewhere)
        warn(problem ? *problem + "; samples are held in memory meanwhile" : "writing again");
    problem_ = problem;
}

void recorder::commit(finished_samples taken, commit_job job)
{
    const time_span span = job.span ? *job.span : end_interval();
    taken.date_slices(static_cast<u64>(wall_now() - monotonic_now()));
    trouble_ += taken.samples.trouble;
    samples_taken_ += taken.samples.busy_total();
    taken.samples.trouble += std::exchange(unsent_trouble_, {});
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

void recorder::count_as_unstored(const finished_samples& taken)
{
    counters lost = taken.samples.trouble;
    lost[counter::unstored_samples] += taken.samples.busy_total();
    trouble_ += lost;
    unsent_trouble_ += lost;
}

/// Once a second. While the store is behind, the open interval goes on past its time, so a steady load loses
/// nothing. If it grows large, it waits behind the one that is being written. There is no room for a third.
void recorder::watch_store()
{
    const bool is_worth_logging = stall_is_worth_a_warning();
    if (is_worth_logging != std::exchange(stall_is_logged_, is_worth_logging))
        warn(is_worth_logging ? describe_stall() : "the disk answers again");

    const bool is_overdue = monotonic_now() - interval_start_ >= chosen_.flush_interval;
    const bool is_behind = commits_under_way_ > 0 && is_overdue;
    const size_t size_limit = is_behind ? largest_overdue_interval : largest_open_interval;
    const bool is_too_large = sampling_ && collector_.rough_size() > size_limit;
    const bool one_is_waiting = commits_under_way_ > 1;
    if (is_too_large && one_is_waiting)
        count_as_unstored(collector_.take());
    else if (is_too_large)
        commit(collector_.take(), {.force = false});
    else if (worker_.backlog() == 0 && !chosen_.is_field) // there, the look at each commit must do
        worker_.post([this] { problem_of([&] { session_->look_after_place(); }); });
}

bool recorder::step(std::span<const int> others)
{
    const bool is_wanted = collector_.step(others);
    const i64 now = monotonic_now();
    const bool is_due = now - interval_start_ >= chosen_.flush_interval;
    if (is_due && sampling_ && commits_under_way_ == 0)
        commit(collector_.take(), {.force = false});
    if (now >= next_watch_) {
        next_watch_ = now + second;
        watch_store();
    }
    return is_wanted;
}

bool recorder::has_too_many_commits()
{
    constexpr int most_when_stalled = 4, most = 64;
    return commits_under_way_ >= (is_stalled() ? most_when_stalled : most);
}

std::string recorder::describe_stall()
{
    return strf("a write in {} has been waiting for {} s; check its disk", chosen_.session_dir,
                worker_.time_in_job() / second);
}

void recorder::commit_on_request(commit_job job)
{
    if (!is_hung() && !has_too_many_commits())
        commit(collector_.take(), std::move(job));
    else if (job.done)
        job.done(is_stalled() ? describe_stall() : "too many requests are waiting for the disk; try again");
}

void recorder::flush(completion done)
{
    commit_on_request({.done = std::move(done)});
}

void recorder::reset(completion done)
{
    commit_on_request({.force = false, .then = [this] { session_->reset(); }, .done = std::move(done)});
}

void recorder::save(const std::string& name, completion done)
{
    commit_on_request({.then = [this, name] { session_->save(name); }, .done = std::move(done)});
}

void recorder::snapshot(const std::string& path, completion done)
{
    if (!chosen_.spares_flash())
        return flush(std::move(done));
    const auto write_history = [this, path] {
        session_->store().write_history_to(folder::open(path, {.file_mode = 0600}));
    };
    commit_on_request({.force = false, .then = write_history, .done = std::move(done)});
}

void recorder::restore(completion done)
{
    if (is_stalled())
        return done(describe_stall());
    worker_.post([this, done = std::move(done)] {
        done(problem_of([&] {
            session_->keep_in_place();
            session_->store().writer();
        }));
    });
}

recorder::outcome recorder::finish(std::optional<cpu_usage> usage, const std::function<bool()>& gives_up)
{
    constexpr std::chrono::milliseconds time_between_questions(50);
    collector_.enable(false);
    const time_span span = end_interval(); // now, since closing tracepoints takes a while
    const auto result = std::make_shared<std::promise<outcome>>();
    std::future<outcome> written = result->get_future();
    commit(collector_.take_last(usage),
           {.done = [result](const outcome& problem) { result->set_value(problem); }, .span = span});
    sampling_ = false;
    while (written.wait_for(time_between_questions) != std::future_status::ready) {
        if (gives_up()) {
            place_->unlock();
            return strf("the last samples are lost, since {}", describe_stall());
        }
    }
    if (const outcome problem = written.get())
        fail("{}; the last samples are lost", *problem);
    return std::nullopt;
}

recorder::outcome recorder::write_problem()
{
    const std::lock_guard lock(problem_mutex_);
    return problem_;
}

} // namespace op
