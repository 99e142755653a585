#include "daemon/source/sampler.h"

#include "libutil++/os/process.h"

#include <algorithm>

namespace op {
namespace {

/// At this rate the copies take a few percent of a CPU from the job. All are unwound by one thread, so the
/// rate stops growing with the CPUs.
i64 most_wait_stacks_per_second(const system_view& system)
{
    constexpr i64 for_each_cpu = 8000, most_cpus = 4;
    return for_each_cpu * std::min(static_cast<i64>(online_cpus(system).size()), most_cpus);
}

} // namespace

sampler::sampler(sampling_plan plan, pmu_map pmus)
    : streams_(std::move(plan), std::move(pmus)), wait_stacks_(most_wait_stacks_per_second(streams_.system()))
{
    if (streams_.can_resize_copies())
        copy_sizer_.emplace(streams_.plan().stack_size, monotonic_now());
}

bool sampler::wait(std::span<const int> others, int milliseconds)
{
    // Stacks that have outgrown short copies are cut until the next drain.
    constexpr int longest_with_short_copies = 10;
    if (copy_sizer_ && copy_sizer_->is_shortened() && is_enabled())
        milliseconds = std::min(milliseconds, longest_with_short_copies);
    return streams_.poller().wait(others, milliseconds);
}

void sampler::fit_copies_to(const stack_need& need)
{
    if (!copy_sizer_)
        return;
    copy_sizer_->update(need, monotonic_now());
    streams_.resize_copies(copy_sizer_->size());
}

bool sampler::copies_stacks() const
{
    for (const ring* records : streams_.rings())
        if ((records->layout().sample_type & PERF_SAMPLE_STACK_USER) != 0)
            return true;
    return false;
}

double sampler::highest_fill(std::optional<stream_role> role) const
{
    double highest = 0;
    for (const event_stream& stream : streams_.all())
        if (!role || stream.role == *role)
            highest = std::max(highest, stream.records().fill());
    return highest;
}

void sampler::enable(bool on)
{
    streams_.enable(on);
    if (on)
        take_counter_times(); // discards the pause, in which the events were not meant to have a counter
}

event_reading sampler::totals_of(const event_stream& stream) const
{
    return stream.read_totals(streams_.system().perf());
}

event_reading sampler::totals_of(u32 event) const
{
    event_reading sum;
    for (const event_stream& stream : streams_.all())
        if (stream.event == event)
            sum += totals_of(stream);
    return sum;
}

/// Before Linux 4.1, records have the scheduler's clock, which no system call reads. No record is from the
/// future, so the largest difference between a record's time and the present is the best estimate.
void sampler::estimate_clock_offset()
{
    for (ring* records : streams_.rings()) {
        records->catch_up();
        const u64 newest = records->newest_time();
        if (newest == 0)
            continue;
        const i64 offset = static_cast<i64>(newest) - monotonic_now();
        clock_offset_ = std::max(clock_offset_.value_or(offset), offset);
    }
}

/// The kernel writes a LOST record only before the ring's next record. By then, samples from other rings
/// would have been attributed with mappings that are out of date. So a full ring is taken as the sign of a
/// gap. Returns the position of each side-band ring.
std::vector<u64> sampler::note_full_side_band_rings()
{
    std::vector<u64> positions;
    for (event_stream& stream : streams_.all()) {
        if (!stream.is_side_band())
            break;
        ring& records = stream.records();
        positions.push_back(records.position());
        if (records.may_have_overflowed(records.position()))
            stream.seen.full_since = records.time_before_loss();
    }
    return positions;
}

/// Whether a ring that was nearly full has lost records since the last call. Before Linux 6.0 the kernel
/// cannot be asked, so the answer is yes.
bool sampler::may_have_lost_more(event_stream& stream) const
{
    const bool kernel_counts_losses = (stream.records().layout().read_format & read_format_lost) != 0;
    if (!kernel_counts_losses)
        return true;
    const u64 lost_before = stream.seen.lost_at_last_gap;
    stream.seen.lost_at_last_gap = totals_of(stream).lost;
    return stream.seen.lost_at_last_gap != lost_before;
}

/// For a side-band ring that was nearly full, and has room again.
void sampler::end_gap(event_stream& stream, const gap_receiver& on_gap)
{
    stream.seen.full_since.reset();
    if (may_have_lost_more(stream))
        on_gap(static_cast<u64>(monotonic_now() + clock_offset_.value_or(0)));
}

bool sampler::is_duplicate(const record& r, const event_stream& stream)
{
    return streams_.may_have_duplicates() &&
           duplicates_.is_duplicate(r, stream.records().layout(), stream.event, stream.cpu);
}

void sampler::drain(const record_receiver& receive, const gap_receiver& on_gap)
{
    if (!has_monotonic_clock())
        estimate_clock_offset();

    const std::span<event_stream> streams = streams_.all();
    // Reading how full a ring is costs a cache miss. Only unwinding is slow enough for that to matter.
    const bool reports_fill = streams_.plan().copies_stacks();
    const auto pass_on = [&](size_t index, const record& r) {
        event_stream& stream = streams[index];
        const ring& records = stream.records();
        if (stream.hook_output && sample_hook::has_written(r, records.layout()))
            return receive(r, {records.layout(), stream.event, 0, stream_role::hook_output});
        const bool is_loss = r.type == PERF_RECORD_LOST;
        if (is_loss)
            stream.seen.lost_announced += parse_lost_count(r);
        if (stream.role == stream_role::wait_stacks)
            wait_stacks_.spend_one();

        const bool has_transitions =
            stream.role == stream_role::kernel_trace || stream.role == stream_role::switches;
        if (has_transitions)
            receive(r, {records.layout(), stream.event, 0, stream.role});
        else if (!is_loss && !is_duplicate(r, stream))
            receive(r, {records.layout(), stream.event, reports_fill ? records.fill() : 0, stream.role});

        const std::optional<u64>& full_since = stream.seen.full_since;
        const bool is_last_before_gap = full_since && time_of(r, records.layout()) >= *full_since;
        if (is_last_before_gap)
            end_gap(stream, on_gap);
    };
    std::vector<u64> side_band_starts;
    drain_in_order(streams_.rings(), pass_on, [&] { side_band_starts = note_full_side_band_rings(); });

    // A side-band ring may also have filled up while we were draining.
    for (size_t index = 0; index < side_band_starts.size(); ++index)
        if (streams[index].records().may_have_overflowed(side_band_starts[index]))
            end_gap(streams[index], on_gap);
    streams_.copy_wait_stacks(wait_stacks_.allows(monotonic_now()));
}

sampler::losses sampler::take_losses(bool ask_kernel)
{
    losses found;
    for (event_stream& stream : streams_.all()) {
        // LOST records and the kernel's count tell of the same losses, and either may be ahead.
        // Only the latter leaves out the hook's records.
        const bool kernel_counts_losses = (stream.records().layout().read_format & read_format_lost) != 0;
        const u64 announced = stream.hook_output && kernel_counts_losses ? 0 : stream.seen.lost_announced;
        u64 total = std::max(stream.seen.lost_taken, announced);
        if (ask_kernel)
            total = std::max(total, totals_of(stream).lost);
        const u64 newly_lost = total - stream.seen.lost_taken;
        stream.seen.lost_taken = total;
        if (stream.is_side_band())
            found.records += newly_lost;
        else if (stream.role == stream_role::kernel_trace)
            found.trace_records += newly_lost;
        else if (stream.role == stream_role::samples) // a wait is counted even if its stack is lost
            found.samples += newly_lost;
    }
    return found;
}

/// For how long the stream's event should have had a counter.
u64 sampler::wanted_time_of(const event_stream& stream, const event_reading& totals) const
{
    if (!streams_.follows_tasks(stream.event))
        return totals.enabled;
    // A task's event counts as enabled on whichever CPU the task runs. The side band never waits for a
    // counter, so its running time is the time that the task spent on this CPU.
    const event_stream* side_band_stream = streams_.find(side_band, stream.cpu);
    return side_band_stream ? totals_of(*side_band_stream).running : totals.running;
}

std::vector<counter_time> sampler::take_counter_times()
{
    counters sum;
    for (event_stream& stream : streams_.all()) {
        if (stream.is_side_band() || !events()[stream.event].needs_pmu())
            continue;
        const event_reading totals = totals_of(stream);
        event_stream::bookkeeping& seen = stream.seen;
        // An event that cannot be read gives zeros, which must not take the totals back.
        const u64 wanted = std::max(seen.wanted_taken, wanted_time_of(stream, totals));
        const u64 counted = std::max(seen.counted_taken, totals.running);
        sum.add({events()[stream.event].described.name, wanted - seen.wanted_taken,
                 counted - seen.counted_taken});
        seen.wanted_taken = wanted;
        seen.counted_taken = counted;
    }
    return sum.counter_times;
}

} // namespace op
