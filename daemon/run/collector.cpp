// How a collector drains the rings, and ends its intervals.
#include "daemon/run/collector.h"

#include "libutil++/os/process.h"

namespace op {
namespace {

/// opcontrol waits 8 s for its turn. On a slow board, a pass that reads a few new files can take a second.
constexpr i64 longest_pass = 4 * second;

} // namespace

void collector::seek_wait_stacks(i64 longest)
{
    const i64 deadline = monotonic_now() + longest;
    converter_->waits()->seek_missing_stacks([&] { return monotonic_now() > deadline || is_in_a_hurry(); });
}

void collector::enable(bool on)
{
    if (std::exchange(is_enabled_, on) == on)
        return;
    wait_counter* const waits = converter_->waits();
    if (waits)
        drain();      // so that the process table is up to date
    if (waits && !on) // afterwards no record would show that a thread has run
        seek_wait_stacks(2 * second);
    const auto before = static_cast<u64>(monotonic_now());
    sampler_->enable(on);
    if (waits && on) {
        enabled_at_ = monotonic_now();
        waits->start(static_cast<u64>(enabled_at_));
    } else if (converter_->trace() && !on) {
        drain();
        converter_->trace()->forget_cpus();
        if (waits)
            waits->cut(before, /*stops=*/true);
    }
}

bool collector::targets_ended()
{
    return sampler_->sees_all_tasks() ? converter_->processes().size() == 0 : sampler_->targets_ended();
}

void collector::count_losses(bool ask_kernel)
{
    const sampler::losses lost = sampler_->take_losses(ask_kernel);
    converter_->trouble()[counter::lost_samples] += lost.samples;
    converter_->trouble()[counter::lost_records] += lost.records;
    if (times_interrupts_) // a run of a handler takes two records
        converter_->trouble()[counter::lost_samples] += (lost.trace_records + 1) / 2;
    lost_samples_ += lost.samples;
}

/// Whether waiting any longer for a file could cost samples, or keep opcontrol waiting too long.
bool collector::is_in_a_hurry() const
{
    const bool is_long_pass = pass_start_ && monotonic_now() - *pass_start_ > longest_pass;
    return is_long_pass || (sampler_ && sampler_->highest_fill() > 0.5);
}

void collector::drain()
{
    pass_start_ = monotonic_now();
    converter_->begin_pass();
    if (converter_->waits())
        converter_->waits()->begin_pass(sampler_->highest_fill(stream_role::kernel_trace));
    sampler_->drain(
        [&](const record& r, const record_origin& from) {
            try {
                if (account_)
                    account_->note(r, from.event);
                if (period_guard_)
                    period_guard_->note(r);
                converter_->receive(r, from);
            } catch (const error&) { // nothing that one program does may stop the profile of all
                const bool is_sample = r.type == PERF_RECORD_SAMPLE;
                ++converter_->trouble()[is_sample ? counter::shed_samples : counter::lost_records];
            }
        },
        [&](u64 end) { converter_->on_gap(end); });
    sampler_->fit_copies_to(converter_->take_stack_need());
    converter_->end_pass();
    count_losses(false);
}

bool collector::step(std::span<const int> others)
{
    // Soon enough to find an interpreter while it is still starting up.
    constexpr int wait_for_interpreter_in_ms = 3;
    if (awaits_interpreter_until_ != 0 &&
        (converter_->interpreters()->has_found_any() || monotonic_now() > awaits_interpreter_until_))
        awaits_interpreter_until_ = 0;
    const bool is_wanted = sampler_->wait(others, awaits_interpreter_until_ != 0 ? wait_for_interpreter_in_ms
                                                                                 : longest_wait_in_ms_);
    drain();
    if (converter_->waits() && monotonic_now() >= next_seek_) {
        // At first all threads lack their stacks. Later this may take a twentieth of the time.
        const bool has_just_begun = monotonic_now() - enabled_at_ < 3 * second;
        seek_wait_stacks(has_just_begun ? 40 * millisecond : millisecond);
        next_seek_ = monotonic_now() + 20 * millisecond;
    }
    if (const i64 now = monotonic_now(); now >= next_slow_check_) {
        next_slow_check_ = now + 500 * millisecond;
        sampler_->follow_hotplug();
        if (account_)
            account_->look(lost_samples_);
    }
    return is_wanted;
}

finished_samples collector::take(bool is_last)
{
    const auto drained_until = static_cast<u64>(monotonic_now());
    drain();
    if (converter_->waits())
        converter_->waits()->cut(drained_until, /*stops=*/false);
    count_losses(true);
    for (const counter_time& time : sampler_->take_counter_times())
        converter_->trouble().add(time);
    return converter_->take(is_last);
}

finished_samples collector::take_last(std::optional<cpu_usage> usage)
{
    // No later interval can make up for names that come late, and no more samples can be lost.
    const file_patience last_chance(2 * second);
    finished_samples last = take(true);
    if (account_)
        account_->settle(usage, lost_samples_, last.samples.trouble);
    account_.reset();
    period_guard_.reset();
    converter_.reset();
    binaries_.reset();
    sampler_.reset();
    return last;
}

} // namespace op
