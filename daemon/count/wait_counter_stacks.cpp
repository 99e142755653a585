// At which stack a wait_counter counts a wait, and how it finds those that no sample has brought.
#include "daemon/count/wait_counter.h"
#include "libutil++/os/process.h"
#include "libutil++/proc/maps.h"

namespace op {
namespace {

std::string_view state_label_of(wait_kind kind)
{
    switch (kind) {
    case wait_kind::sleeping:
        return wait_state::sleeping;
    case wait_kind::uninterruptible:
        return wait_state::uninterruptible;
    case wait_kind::runnable:
        return wait_state::runnable;
    case wait_kind::unknown:
        break;
    }
    return {};
}

/// The state's letter in /proc; 0 if the thread is gone.
char state_letter_of(const system_view& system, i32 pid, i32 tid)
{
    const std::string status = system.task_text(pid, strf("task/{}/status", tid));
    const std::string_view state = find_field(status, "State");
    return state.empty() ? '\0' : state.front();
}

wait_kind kind_of_state_letter(char letter)
{
    if (letter == 'R')
        return wait_kind::runnable;
    return letter == 'D' ? wait_kind::uninterruptible : wait_kind::sleeping;
}

} // namespace

void wait_counter::make_stackless_images()
{
    const std::pair<stack_gap, const char*> problems[] = {
        {stack_gap::overload,
         "threads switched too often for each stack to be copied; profile fewer of them"},
        {stack_gap::plain_user,
         "the kernel gives a plain user no stacks at context switches; record as root, or "
         "set kernel.perf_event_paranoid to 1"},
        {stack_gap::before_first_turn, "new threads were waiting for their first turn on a CPU"},
        {stack_gap::before_recording,
         "threads were waiting before the recording began, and /proc did not show "
         "their stacks"},
    };
    for (const auto& [gap, problem] : problems) {
        image described{.kind = image_kind::unknown, .name = no_stack_image_name};
        described.instance = static_cast<u64>(gap) + 1;
        described.problem = problem;
        stackless_images_[static_cast<size_t>(gap)] = std::make_shared<live_image>(std::move(described));
    }
}

void wait_counter::count(const timed_thread& thread, const wait_piece& piece, u64 end, std::string_view waker)
{
    const process* owner = piece.length != 0 ? stages_.processes.find(thread.pid) : nullptr;
    if (!owner)
        return;
    const stack_gap gap = piece.is_one_wait ? thread.why_no_stack : stack_gap::overload;
    const code_place stand_in{stackless_images_[static_cast<size_t>(gap)].get(), {}};
    // JIT code is named in order of time. What is on a waiting thread's stack stays in place meanwhile.
    placed_sample wait{
        .amount = {1, piece.length}, .time = latest_time_, .stack = {&stand_in, 1}, .end_of_wait = end};
    if (piece.is_one_wait && thread.stack.applies_to(*owner, end)) {
        wait.stack = thread.stack.frames();
        wait.end = thread.stack.end();
        wait.counted_frame = thread.stack.counted_frame();
    }
    if (!stages_.filter.admits(*wait.stack[wait.counted_frame].image, owner))
        return;

    const sample_record origin{
        .pid = thread.pid, .tid = thread.tid, .cpu = thread.cpu, .time = end, .cgroup = thread.cgroup};
    wait.context = stages_.contexts.number_of({.sample = origin,
                                               .owner = owner,
                                               .event = *plan_.off_cpu_event,
                                               .state = state_label_of(piece.kind),
                                               .waker = waker},
                                              stages_.builder.samples().contexts);
    stages_.builder.count(wait, owner->jit);
}

void wait_counter::queue_for_seeking(timed_thread& thread)
{
    if (!std::exchange(thread.is_in_seek_queue, true))
        seek_queue_.push_back(thread.tid);
}

/// False for a main thread that has exited, which stays listed as long as its process lives.
bool wait_counter::seek_state(timed_thread& thread) const
{
    if (thread.clock.knows_state())
        return true;
    const char letter = state_letter_of(stages_.system, thread.pid, thread.tid);
    if (letter == 'Z')
        return false;
    if (letter != '\0')
        thread.clock.note_state(kind_of_state_letter(letter));
    return true;
}

/// States are far quicker to read than stacks, so most can be had before their threads are woken.
void wait_counter::seek_first_states()
{
    const i64 deadline = monotonic_now() + 50 * millisecond;
    for (auto entry = threads_.begin(); entry != threads_.end() && monotonic_now() < deadline;)
        entry = seek_state(entry->second) ? std::next(entry) : threads_.erase(entry);
}

void wait_counter::seek_stack(timed_thread& thread)
{
    if (!seek_state(thread))
        return forget(thread.tid);
    if (!thread.stack.empty())
        return;
    const process& owner = stages_.processes.for_sample(thread.pid, latest_time_);
    // Records that are still in the rings may show that this wait was over by now.
    const auto seen = static_cast<u64>(monotonic_now());
    frames_.clear();
    const std::optional<stack_end> end =
        sleeping_stacks_.read(owner, thread.tid, stages_.chosen.callgraph_depth, frames_);
    if (end && !frames_.empty())
        thread.stack.assign(frames_, *end, owner, seen);
}

void wait_counter::seek_missing_stacks(const std::function<bool()>& must_stop)
{
    // A younger wait is likely to be over before its stack has been read.
    constexpr u64 least_age = 5 * millisecond;
    const auto now = static_cast<u64>(monotonic_now());
    for (size_t left = seek_queue_.size(); left != 0 && !must_stop(); --left) {
        timed_thread* thread = find(seek_queue_.front());
        seek_queue_.pop_front();
        if (!thread)
            continue;
        thread->is_in_seek_queue = false;
        const bool is_complete = !thread->stack.empty() && thread->clock.knows_state();
        if (is_complete || thread->clock.is_running() || thread->clock.is_runnable())
            continue;
        const bool is_young = now < thread->clock.since() + least_age;
        if (is_young && thread->why_no_stack != stack_gap::before_recording)
            queue_for_seeking(*thread);
        else
            seek_stack(*thread);
    }
}

} // namespace op
