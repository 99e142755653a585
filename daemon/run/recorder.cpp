#include "daemon/run/recorder.h"

#include "libutil++/os/heap.h"
#include "libutil++/os/process.h"

#include <future>

#include <sys/resource.h>
#include <unistd.h>

namespace op {
namespace {

/// From /etc/group or by number: a static program cannot load the name service's modules.
gid_t group_id_of(const std::string& name)
{
    const std::string groups = read_file("/etc/group").value_or("");
    std::optional<u64> id = parse_number(name);
    for (std::string_view rest = groups; !rest.empty() && !id;) {
        std::string_view line = take_until(rest, '\n');
        const bool matches = take_until(line, ':') == name;
        take_until(line, ':'); // the password
        if (matches)
            id = parse_number(take_until(line, ':'));
    }
    if (!id)
        fail("there is no group {} in /etc/group; create it, or give its number", name);
    return static_cast<gid_t>(*id);
}

} // namespace

access_policy policy_for(const settings& s, bool system_wide)
{
    if (!s.group.empty())
        return {0640, group_id_of(s.group)};
    return {system_wide ? 0600U : 0644U};
}

recorder::recorder(const collection_request& request)
    : chosen_(request.chosen), collector_(request, [this](const live_image& sampled, bool prominent) {
          worker_.post([this, prominent, described = sampled.described, file = sampled.file.for_keeper()] {
              try {
                  store_->notice(described, file, prominent);
              } catch (const std::exception& e) {
                  warn(e.what());
              }
          });
      })
{
    use_small_heap();
    // For this thread alone, and only where allowed: it must get to the rings before they fill.
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) - 10);
}

void recorder::write_to(const session_dir& place)
{
    write_lazily_to(place, false);
    store_->writer(); // the worker has nothing to do yet
}

void recorder::write_lazily_to(const session_dir& place, bool rotate)
{
    place_ = &place;
    const auto open = [&place, rotate]() mutable {
        if (rotate)
            place.rotate();
        rotate = false;
        return place.open_current();
    };
    store_.emplace(open, collector_.info(), chosen_.max_size,
                   std::min<size_t>(256, collector_.file_budget() / 4));
}

void recorder::start()
{
    if (std::exchange(sampling_, true))
        return;
    interval_start_ = monotonic_now();
    collector_.source().enable(true);
}

void recorder::stop()
{
    collector_.source().enable(false);
    if (sampling_)
        commit(collector_.take(), true, {}, {});
    sampling_ = false;
}

void recorder::commit(finished_samples taken, bool force, std::function<void()> then, completion done)
{
    const auto finished = std::make_shared<finished_samples>(std::move(taken));
    const i64 now = monotonic_now(), end = std::max<i64>(wall_now(), 1);
    // The length comes from the steady clock. Unless the wall clock has jumped, intervals join exactly.
    time_span span{std::max<i64>(0, end - (sampling_ ? now - interval_start_ : 0)), end};
    if (sampling_ && std::abs(span.start - last_end_) < millisecond && last_end_ <= end)
        span.start = last_end_;
    interval_start_ = now;
    last_end_ = end;
    trouble_ += finished->samples.trouble;
    samples_taken_ += finished->samples.busy_total();
    ++commits_under_way_;
    worker_.post([=, this, then = std::move(then), done = std::move(done)] {
        std::string problem, other_problem;
        try {
            for (const counter_time& time : finished->samples.trouble.counter_times)
                if (time.counted < time.wanted / 10 * 9)
                    store_->add_note(strf("{} had a counter for only part of the time, so its counts are too "
                                          "low; sample fewer events at once",
                                          time.event));
            store_->store(std::move(*finished), span, force);
        } catch (const std::exception& e) {
            problem = e.what();
        }
        try {
            if (then)
                then();
        } catch (const std::exception& e) {
            other_problem = e.what();
        }
        *finished = {};
        trim_heap();
        {
            const std::lock_guard lock(problem_mutex_);
            if (std::exchange(problem_, problem) != problem && !done)
                warn(problem.empty() ? "writing again"
                                     : problem + "; samples are held in memory until there is room");
        }
        --commits_under_way_;
        if (done)
            done(then ? other_problem : problem);
    });
}

bool recorder::step(std::span<const int> others)
{
    constexpr size_t largest_open_interval = 2'000'000;
    const bool is_wanted = collector_.step(others);
    const i64 now = monotonic_now();
    bool due = now - interval_start_ >= chosen_.flush_interval;
    if (now >= next_size_check_) {
        next_size_check_ = now + second;
        due = due || collector_.rough_size() > largest_open_interval;
    }
    if (due && sampling_ && commits_under_way_ == 0)
        commit(collector_.take(), false, {}, {});
    return is_wanted;
}

void recorder::flush(completion done)
{
    commit(collector_.take(), true, {}, std::move(done));
}

void recorder::reset(completion done)
{
    commit(
        collector_.take(), false,
        [this] {
            place_->reset();
            store_->close();
            store_->writer();
        },
        std::move(done));
}

void recorder::save(const std::string& name, completion done)
{
    commit(
        collector_.take(), true,
        [this, name] {
            store_->store({}, {}, true); // throws if samples are still held back
            place_->save(name);
            store_->close();
            store_->writer();
        },
        std::move(done));
}

void recorder::finish(std::optional<cpu_usage> usage)
{
    collector_.source().enable(false);
    const auto result = std::make_shared<std::promise<std::string>>();
    commit(collector_.take_last(usage), true, {},
           [result](const std::string& problem) { result->set_value(problem); });
    sampling_ = false;
    if (const std::string problem = result->get_future().get(); !problem.empty())
        fail("{}; the last samples are lost", problem);
}

std::string recorder::write_problem()
{
    const std::lock_guard lock(problem_mutex_);
    return problem_;
}

} // namespace op
