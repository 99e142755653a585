#include "daemon/count/jit_counter.h"

namespace op {
namespace {

/// Of all processes together. From half of this on, frames no longer wait for a jitdump's writer.
constexpr size_t most_waiting_frames = 300'000;

} // namespace

void jit_counter::add(const std::shared_ptr<jit_code>& jit, const sample& waiting)
{
    process_samples& process = processes_[key_of(*jit)];
    if (!process.jit)
        process.jit = jit;
    process.jit_image = waiting.jit_image;
    u32 jit_frames = 0;
    for (const frame& one : waiting.stack) {
        process.frames.push_back(one);
        if (one.image == waiting.jit_image) {
            jit->names.ask(one.where.as_jit_address().address, waiting.time);
            ++jit_frames;
        }
    }
    process.samples.push_back({waiting.context, static_cast<u32>(waiting.stack.size()), jit_frames,
                               waiting.counted_frame, waiting.slice, waiting.amount});
    waiting_frames_ += waiting.stack.size();
    if (waiting_frames_ > most_waiting_frames)
        make_room();
}

/// The process with the most waiting frames pays for it.
void jit_counter::make_room()
{
    const auto has_fewer = [](auto& a, auto& b) { return a.second.frames.size() < b.second.frames.size(); };
    process_samples& largest = std::max_element(processes_.begin(), processes_.end(), has_fewer)->second;
    largest.jit->names.hurry();
    advance(largest);
    if (waiting_frames_ <= most_waiting_frames)
        return;
    largest.jit->names.stop_waiting();
    count_answered(largest);
}

void jit_counter::advance(process_samples& waiting)
{
    if (!interval_.names)
        interval_ = jit_interval(interval_.number + 1, waiting.jit->names.limits());
    waiting.jit->names.advance(interval_, pass_);
    count_answered(waiting);
}

void jit_counter::count_answered(process_samples& waiting)
{
    jit_source& names = waiting.jit->names;
    while (!waiting.samples.empty() && waiting.samples.front().jit_frames <= names.answers()) {
        const waiting_sample& oldest = waiting.samples.front();
        const auto end_of_stack = waiting.frames.begin() + oldest.frames;
        stack_.assign(waiting.frames.begin(), end_of_stack);
        for (frame& one : stack_)
            if (one.image == waiting.jit_image)
                one.where = jit_address{one.where.as_jit_address().address, names.take_answer()};
        destination_.add(oldest.context, oldest.amount, stack_, oldest.counted_frame, oldest.slice);
        waiting_frames_ -= oldest.frames;
        waiting.frames.erase(waiting.frames.begin(), end_of_stack);
        waiting.samples.pop_front();
    }
}

void jit_counter::end_pass()
{
    ++pass_;
    const bool is_crowded = waiting_frames_ > most_waiting_frames / 2;
    const size_t average = waiting_frames_ / std::max<size_t>(processes_.size(), 1);
    for (auto next = processes_.begin(); next != processes_.end();) {
        process_samples& waiting = next->second;
        jit_source& names = waiting.jit->names;
        if (is_crowded && waiting.frames.size() >= average)
            names.hurry();
        advance(waiting);
        if (waiting.has_ended && !names.is_busy()) {
            destination_.keep_names(*waiting.jit, names.take_symbols());
            next = processes_.erase(next);
        } else {
            ++next;
        }
    }
}

void jit_counter::retire(const std::shared_ptr<jit_code>& jit)
{
    const auto found = processes_.find(key_of(*jit));
    if (found == processes_.end())
        return;
    found->second.has_ended = true;
    jit->names.note_writer_ended();
    jit->names.hurry();
}

/// A round may have to follow one that is under way, and late names take another.
void jit_counter::wait_for_answers(u64 most_long_calls)
{
    for (auto& [key, waiting] : processes_) {
        waiting.jit->names.hurry();
        advance(waiting);
    }
    u64 long_calls = 0;
    for (auto& [key, waiting] : processes_) {
        jit_source& names = waiting.jit->names;
        while (names.is_busy() && names.wait()) {
            const u64 before = names.long_calls();
            advance(waiting);
            long_calls += names.long_calls() - before;
            if (names.long_calls() != before && long_calls >= most_long_calls)
                break;
        }
    }
}

void jit_counter::end_interval(bool is_last)
{
    // A long call computes for some tens of milliseconds.
    constexpr u64 most_long_calls = 4, most_long_calls_at_the_end = 400;
    constexpr size_t most_ended_and_unread = 64;
    wait_for_answers(is_last ? most_long_calls_at_the_end : most_long_calls);

    size_t ended_and_unread = 0;
    for (auto next = processes_.begin(); next != processes_.end();) {
        process_samples& waiting = next->second;
        jit_source& names = waiting.jit->names;
        names.stop_waiting();
        count_answered(waiting);
        destination_.keep_names(*waiting.jit, names.take_symbols());
        names.end_interval();
        const bool is_over =
            waiting.has_ended && (!names.is_busy() || ++ended_and_unread > most_ended_and_unread);
        next = is_over ? processes_.erase(next) : std::next(next);
    }
    interval_.names.reset();
}

} // namespace op
