#include "libpp/profile/idle_threads.h"

#include "libpp/select/wall.h"

namespace op {
namespace {

/// The executable, the process's name and the thread's. The host is no part of it, since a fleet's are
/// summed.
using thread_kind = std::array<std::string_view, 3>;

thread_kind thread_kind_of(const loaded_context& origin)
{
    const label_set& labels = origin.labels;
    return {origin.app(), labels[label_key::process], labels[label_key::thread]};
}

struct thread_times {
    double asleep = 0;
    double all = 0;

    bool is_idle() const { return 100 * asleep > idle_thread_percent * all; }
};

} // namespace

std::vector<bool> find_idle_sleep(const session_contents& data, const std::vector<bool>& wall_contexts)
{
    const loaded_samples& samples = data.samples;
    std::vector<u32> judged_contexts;
    for (u32 number = 0; number < samples.contexts.size(); ++number)
        if (wall_contexts[number] && data.recordings[samples.contexts[number].recording].is_system_wide)
            judged_contexts.push_back(number);
    std::vector<bool> is_idle_sleep(samples.contexts.size());
    if (judged_contexts.empty())
        return is_idle_sleep;

    std::vector<double> context_times(samples.contexts.size());
    for (const image_samples& holder : samples.images)
        for (const count_table::entry& entry : holder.counts.entries())
            context_times[entry.context] += static_cast<double>(entry.amount.value);

    const auto is_sleep = [&](const loaded_context& origin) {
        return is_wait(samples.events[origin.event]) &&
               origin.labels[label_key::state] == wait_state::sleeping;
    };
    std::map<thread_kind, thread_times> threads;
    for (const u32 number : judged_contexts) {
        const loaded_context& origin = samples.contexts[number];
        const bool is_state_unknown =
            is_wait(samples.events[origin.event]) && !origin.labels.has(label_key::state);
        if (is_state_unknown)
            continue;
        thread_times& times = threads[thread_kind_of(origin)];
        times.all += context_times[number];
        if (is_sleep(origin))
            times.asleep += context_times[number];
    }
    for (const u32 number : judged_contexts) {
        const loaded_context& origin = samples.contexts[number];
        is_idle_sleep[number] = is_sleep(origin) && threads[thread_kind_of(origin)].is_idle();
    }
    return is_idle_sleep;
}

} // namespace op
