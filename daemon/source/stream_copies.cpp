// How a stream_set changes the size of its stack copies. That size is fixed when a perf event is opened, so a
// second event takes the place of the first, and writes to its ring.
#include "daemon/source/stream_set.h"

#include <algorithm>

namespace op {

/// Empty if the kernel refuses. The event is disabled.
unique_fd stream_set::open_with_copies_of(const event_stream& stream, u32 size)
{
    perf_event_attr attr = *stream.resizable;
    attr.sample_stack_user = size;
    unique_fd event = system().perf().open(attr, targets_of(stream.event, stream.cpu, {}).front());
    const bool works = event && system().perf().share_ring(event.get(), stream.descriptors.front().get()) &&
                       (!stream.hook_output || hook_->attach_to(event.get(), stream));
    return works ? std::move(event) : unique_fd();
}

void stream_set::resize_copies_of(event_stream& stream, u32 size)
{
    const bool is_shorter = size < stream.resizable->sample_stack_user;
    unique_fd next = is_shorter ? open_with_copies_of(stream, size) : unique_fd();
    enable_stream(stream, false);
    if (stream.with_short_copies)
        stream.closed_totals += system().perf().read(stream.with_short_copies.get());
    stream.with_short_copies = std::move(next);
    if (enabled_)
        enable_stream(stream, true);
}

bool stream_set::can_resize_copies() const
{
    return std::ranges::any_of(streams_,
                               [](const event_stream& stream) { return stream.resizable.has_value(); });
}

void stream_set::resize_copies(u32 size)
{
    if (std::exchange(copy_size_, size) == size)
        return;
    for (event_stream& stream : streams_)
        if (stream.resizable)
            resize_copies_of(stream, size);
}

} // namespace op
