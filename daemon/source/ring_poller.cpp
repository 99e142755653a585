#include "daemon/source/ring_poller.h"

#include "libutil++/base/error.h"

#include <algorithm>
#include <array>

#include <sys/epoll.h>
#include <unistd.h>

namespace op {
namespace {

/// epoll hands back a tag for what is ready: a perf event's descriptor, or this for any of the caller's.
constexpr int tag_of_others = -1;

bool add_to_epoll(const unique_fd& epoll, int descriptor, int tag)
{
    epoll_event interest{EPOLLIN, {.fd = tag}};
    return epoll_ctl(epoll.get(), EPOLL_CTL_ADD, descriptor, &interest) == 0;
}

} // namespace

ring_poller::ring_poller() : epoll_(epoll_create1(EPOLL_CLOEXEC))
{
    if (!epoll_)
        fail("cannot wait for events: {}; raise the limit with ulimit -n", errno_text());
}

void ring_poller::watch(int event, bool follows_task)
{
    add_to_epoll(epoll_, event, event);
    if (follows_task)
        ++live_task_events_;
}

void ring_poller::wake_at_least_every(int milliseconds)
{
    longest_sleep_ = std::min(longest_sleep_, milliseconds);
}

void ring_poller::check_for_spare_descriptor() const
{
    const unique_fd spare(dup(epoll_.get()));
    if (!spare)
        fail("cannot open the events: {}; raise the limit with ulimit -n", errno_text());
}

/// False if epoll refused one of them.
bool ring_poller::watch_others(std::span<const int> others)
{
    for (const int descriptor : others) {
        if (std::count(watched_others_.begin(), watched_others_.end(), descriptor) != 0)
            continue;
        if (add_to_epoll(epoll_, descriptor, tag_of_others))
            watched_others_.push_back(descriptor);
    }
    return watched_others_.size() >= others.size();
}

/// An event whose tasks have all ended reports EPOLLHUP for ever, which would keep us from sleeping.
void ring_poller::drop_ended_event(int event)
{
    const bool was_watched = epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, event, nullptr) == 0;
    if (was_watched && live_task_events_ != 0)
        --live_task_events_;
}

bool ring_poller::wait(std::span<const int> others, int milliseconds)
{
    constexpr int most_at_once = 64;
    const bool watches_all_others = watch_others(others);
    std::array<epoll_event, most_at_once> ready;
    const int ready_count =
        epoll_wait(epoll_.get(), ready.data(), most_at_once, std::min(milliseconds, longest_sleep_));

    bool other_is_ready = false;
    for (int index = 0; index < ready_count; ++index) {
        const int tag = ready[index].data.fd;
        if (tag == tag_of_others)
            other_is_ready = true;
        else if ((ready[index].events & (EPOLLHUP | EPOLLERR)) != 0)
            drop_ended_event(tag);
    }
    const bool may_have_missed_one = ready_count == most_at_once || !watches_all_others;
    return other_is_ready || may_have_missed_one;
}

} // namespace op
