#include "libpp/resolve/image_recordings.h"

namespace op {
namespace {

void note_images_in_stacks(const loaded_samples& samples, std::vector<u32>& recordings)
{
    constexpr u32 root = 0;
    std::vector<bool> is_visited(samples.stacks.size());
    for (const count_table::entry& entry : samples.stack_counts.entries()) {
        const u32 recording = samples.contexts[entry.context].recording;
        auto node = static_cast<u32>(entry.place);
        while (node != root && !is_visited[node]) {
            is_visited[node] = true;
            recordings[samples.frames[samples.stacks[node].label].image] = recording;
            node = samples.stacks[node].parent;
        }
    }
}

void note_images_in_arcs(const loaded_samples& samples, std::vector<u32>& recordings)
{
    for (const arc& call : samples.arcs) {
        const u32 recording = samples.contexts[call.context].recording;
        recordings[call.caller.image] = recording;
        recordings[call.callee.image] = recording;
    }
}

void note_sampled_images(const loaded_samples& samples, std::vector<u32>& recordings)
{
    for (size_t image = 0; image < samples.images.size(); ++image) {
        const auto& entries = samples.images[image].counts.entries();
        if (!entries.empty())
            recordings[image] = samples.contexts[entries.front().context].recording;
    }
}

} // namespace

std::vector<u32> recordings_of_images(const loaded_samples& samples)
{
    std::vector<u32> recordings(samples.images.size(), 0);
    const auto is_of_first_recording = [](const loaded_context& context) { return context.recording == 0; };
    if (std::all_of(samples.contexts.begin(), samples.contexts.end(), is_of_first_recording))
        return recordings;

    note_images_in_stacks(samples, recordings);
    note_images_in_arcs(samples, recordings);
    note_sampled_images(samples, recordings); // last, so that it prevails
    return recordings;
}

} // namespace op
