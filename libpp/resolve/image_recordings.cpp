#include "libpp/resolve/image_recordings.h"

namespace op {

std::vector<u32> recordings_of_images(const loaded_samples& samples)
{
    std::vector<u32> recordings(samples.images.size());
    const auto is_of_first = [](const loaded_context& c) { return c.recording == 0; };
    if (std::all_of(samples.contexts.begin(), samples.contexts.end(), is_of_first))
        return recordings;

    std::vector<bool> visited(samples.stacks.size());
    for (const auto& entry : samples.stack_counts.entries()) {
        for (auto node = static_cast<u32>(entry.place); node != 0 && !visited[node];
             node = samples.stacks[node].parent) {
            visited[node] = true;
            recordings[samples.frames[samples.stacks[node].label].image] =
                samples.contexts[entry.context].recording;
        }
    }
    for (const arc& a : samples.arcs)
        recordings[a.caller.image] = recordings[a.callee.image] = samples.contexts[a.context].recording;
    for (size_t image = 0; image < recordings.size(); ++image)
        if (const auto& entries = samples.images[image].counts.entries(); !entries.empty())
            recordings[image] = samples.contexts[entries.front().context].recording;
    return recordings;
}

} // namespace op
