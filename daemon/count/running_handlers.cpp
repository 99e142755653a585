#include "daemon/count/running_handlers.h"

namespace op {
namespace {

using handler_level = handler_kind::level;

const handler_kind probed_tasklet{.runs_as = handler_level::callback};

} // namespace

void running_handlers::enter(const handler_kind& kind, std::string_view raw, u64 time)
{
    const auto is_same_kind = [&](const running_handler& one) { return one.kind == &kind; };
    constexpr size_t deepest_nesting = 8;
    const bool cannot_nest = kind.runs_as != handler_level::callback;
    const bool missed_an_exit =
        running_.size() == deepest_nesting || (cannot_nest && std::ranges::any_of(running_, is_same_kind));
    if (missed_an_exit)
        running_.clear();

    running_handler entered{&kind, time, std::string(kind.name), kind.functions};
    if (kind.runs_as == handler_level::device) {
        entered.name = kind.subject.text_in(raw);
    } else if (kind.runs_as == handler_level::softirq) {
        const softirq_description softirq = describe_softirq(kind.subject.number_in(raw));
        entered.name = softirq.name;
        entered.functions = softirq.functions;
    } else if (kind.runs_as == handler_level::callback) {
        entered.address = kind.subject.number_in(raw);
        if (!running_.empty())
            entered.name = running_.back().name;
    }
    running_.push_back(std::move(entered));
}

void running_handlers::end_innermost(u64 time, const receiver& ended)
{
    size_t first = running_.size() - 1;
    while (first != 0 && running_[first].kind->runs_as == handler_level::callback)
        --first;
    if (running_[first].kind->runs_as == handler_level::device)
        running_[first].address = device_handler_;

    const running_handler& innermost = running_.back();
    const u64 whole_time = time - std::min(time, innermost.start);
    if (ended)
        ended(std::span(running_).subspan(first),
              whole_time - std::min(whole_time, innermost.time_in_others));
    running_.pop_back();
    if (!running_.empty())
        running_.back().time_in_others += whole_time;
}

void running_handlers::exit(const handler_kind& kind, u64 time, const receiver& ended)
{
    if (!running_.empty() && running_.back().kind == &probed_tasklet &&
        kind.runs_as == handler_level::softirq)
        end_innermost(time, ended);
    // Its entry is missing if sampling began inside it.
    if (!running_.empty() && running_.back().kind == &kind)
        end_innermost(time, ended);
    if (kind.runs_as == handler_level::device)
        device_handler_ = 0;
}

void running_handlers::enter_tasklet(u64 address, u64 time, const receiver& ended)
{
    if (!running_.empty() && running_.back().kind == &probed_tasklet)
        end_innermost(time, ended);
    // The probed function is also called to kill a tasklet.
    const bool is_in_softirq = !running_.empty() && running_.back().functions.starts_with("tasklet");
    if (is_in_softirq)
        running_.push_back({&probed_tasklet, time, running_.back().name, {}, address});
}

std::string_view running_handlers::name_of_innermost(bool is_hard) const
{
    for (auto one = running_.rbegin(); one != running_.rend(); ++one) {
        if (one->kind->runs_as == handler_level::callback)
            continue;
        const bool is_softirq = one->kind->runs_as == handler_level::softirq;
        return is_softirq != is_hard ? std::string_view(one->name) : std::string_view();
    }
    return {};
}

} // namespace op
