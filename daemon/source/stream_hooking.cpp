// Which streams of a stream_set run its sample_hook.
#include "daemon/source/stream_set.h"

namespace op {

void stream_set::hook_streams(bool only_inherited)
{
    for (event_stream& stream : streams_) {
        if (stream.is_side_band() || !sample_hook::suits(plan_.events[stream.event]))
            continue;
        if (only_inherited && !follows_tasks(stream.event))
            continue;
        if (!hook_)
            hook_ = sample_hook::make(static_cast<u32>(plan_.events.size()), present_cpus(system()).back());
        if (!hook_)
            return;
        hook_->attach_to(stream, system().perf()); // if that fails, its samples are counted as lacking frames
    }
}

void stream_set::prepare_hook()
{
    if (sees_all_tasks_) // otherwise the hook could not open its outputs
        hook_streams(/*only_inherited=*/true);
}

sample_hook* stream_set::hook_all_samples()
{
    errno = EPERM;
    hooks_all_ = sees_all_tasks_;
    if (hooks_all_)
        hook_streams(/*only_inherited=*/false);
    return hook_.get();
}

} // namespace op
