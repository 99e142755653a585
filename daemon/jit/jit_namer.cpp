#include "daemon/jit/jit_namer.h"

namespace op {

jit_namer::jit_namer(const jit_budget& budget, bool samples_have_clock_times)
    : work_of_a_call_(budget.limits.work_of_a_call), samples_have_clock_times_(samples_have_clock_times),
      reader_(budget, budget.indexed_ranges, samples_have_clock_times), symbols_(budget)
{
}

void jit_namer::look_at_files(jit_order& order)
{
    std::optional<jit_file> own = order.files.look();
    has_had_file_ = has_had_file_ || own.has_value();
    if (!last_frame_time_) // nothing is read for a process that is never sampled
        return;
    for (jit_file& parents : order.inherited) {
        is_private_ = is_private_ || parents.is_private;
        reader_.log().inherit(std::move(parents));
    }
    if (!own)
        return reader_.lose_own_file();
    is_private_ = is_private_ || own->is_private;
    own->is_complete = order.writer_has_ended;
    if (!samples_have_clock_times_)
        own->written_at = *last_frame_time_ + 1;
    if (!reader_.log().follow(std::move(*own)))
        reader_.lose_own_file();
}

jit_report jit_namer::start_round(jit_order order)
{
    is_urgent_ = order.is_urgent;
    late_ = std::move(order.late);
    if (order.restarts_generations)
        symbols_.restart_generations();
    if (std::exchange(interval_, order.interval.number) != order.interval.number) {
        symbols_.enter_interval(order.interval);
        should_shrink_generations_ = true;
    }

    frames_.insert(frames_.end(), order.frames.begin(), order.frames.end());
    std::vector<u64> addresses;
    addresses.reserve(frames_.size());
    for (const jit_frame& frame : frames_) {
        addresses.push_back(frame.address);
        last_frame_time_ = std::max(last_frame_time_.value_or(0), frame.time);
    }
    reader_.expect(std::move(addresses));
    order.frames = std::vector<jit_frame>();

    look_at_files(order);
    files_ = std::move(order.files);
    return go_on();
}

bool jit_namer::read_until(u64 time, jit_effort& effort)
{
    // Samples that came before its announcement were counted in generation 0.
    const auto name_late = [&](const jit_function& function, bool is_first) {
        if (is_first || !symbols_.has_sampled_within(function))
            symbols_.sample(function.start, function, true, effort);
    };
    return reader_.read_until(time, effort, {.on_named_late = name_late});
}

u16 jit_namer::generation_of(const jit_frame& frame, jit_effort& effort)
{
    const jit_index::range* range = reader_.find(frame.address);
    if (!range && reader_.is_at_end()) {
        reader_.note_unnamed(frame.address, frame.time);
        return 0;
    }
    if (!range || range->value.what == jit_index::state::dead)
        return jit_address::nameless_generation;
    const jit_index::entry& found = range->value;
    if (frame.time < found.unsure_until)
        effort.troubles.insert(reader_.log().has_unmatched_clock() ? jit_trouble::unmatched_clock
                                                                   : jit_trouble::replaced);
    else if (found.what == jit_index::state::forgotten)
        effort.troubles.insert(jit_trouble::forgotten);
    else
        return symbols_.sample(frame.address, found.function, found.is_first, effort);
    return jit_address::nameless_generation;
}

/// False if it has spent its effort.
bool jit_namer::answer_frames(jit_effort& effort, std::vector<u16>& generations)
{
    std::optional<u64> read_up_to;
    for (; !frames_.empty(); frames_.pop_front()) {
        const jit_frame& frame = frames_.front();
        if (frame.time != read_up_to && !read_until(frame.time, effort))
            return false;
        read_up_to = frame.time;
        if (reader_.is_at_end() && reader_.log().own_file_has_times() && !is_urgent_)
            return true;
        const jit_index::range* range = reader_.find(frame.address);
        const bool needs_search = range && range->value.what == jit_index::state::forgotten &&
                                  frame.time >= range->value.unsure_until;
        if (needs_search && !reader_.recall(frame.address, frame.time, effort))
            return false;
        generations.push_back(generation_of(frame, effort));
    }
    return !last_frame_time_ || read_until(*last_frame_time_, effort);
}

jit_report jit_namer::go_on()
{
    jit_effort effort{work_of_a_call_};
    jit_report report{files_.value()};
    for (late_frames& late : std::exchange(late_, {}))
        symbols_.name_late(std::move(late), effort);
    if (std::exchange(should_shrink_generations_, false))
        symbols_.shrink_if_too_large();
    report.is_round_done = symbols_.read(reader_.log(), effort, report.symbols) &&
                           answer_frames(effort, report.generations) &&
                           symbols_.read(reader_.log(), effort, report.symbols);
    if (report.is_round_done) {
        reader_.shrink_if_too_large(effort);
        reader_.expect({});
        files_.reset();
    }
    reader_.rest();

    if (has_had_file_ && reader_.unnamed().has_dropped_some())
        effort.troubles.insert(jit_trouble::too_many_unnamed);
    if (reader_.unnamed().has_ambiguous_ones())
        effort.troubles.insert(reader_.log().has_unmatched_clock() ? jit_trouble::unmatched_clock
                                                                   : jit_trouble::announced_late);
    report.troubles = std::move(effort.troubles);
    report.problem = std::move(effort.problem);
    report.has_file = has_had_file_;
    report.is_private = is_private_;
    report.prefers_delay = reader_.log().own_file_has_times();
    return report;
}

} // namespace op
