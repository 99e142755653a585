#include "libop/session/loaded_samples.h"

#include "libop/model/container_id.h"

namespace op {

label_set complete_labels(label_set stored, const recording_info& recording)
{
    label_set labels = std::move(stored);
    labels.set(label_key::host, recording.host);
    for (const label& given : recording.labels.list())
        labels.set(given.key, given.value);

    if (labels.has(label_key::executable))
        labels.set(label_key::process, base_name(labels[label_key::executable]));
    else if (!labels.has(label_key::process)) // a kernel thread
        labels.set(label_key::process, labels[label_key::thread]);

    const std::string_view cgroup = labels[label_key::cgroup];
    labels.set(label_key::container,
               cgroup == folded_label_value ? std::string(cgroup) : container_id_of(cgroup));
    return labels;
}

void loaded_samples::add(const loaded_samples& other)
{
    trouble += other.trouble;
    std::vector<u32> event_numbers, context_numbers;
    for (const event& theirs : other.events)
        event_numbers.push_back(events.add(theirs));
    for (loaded_context theirs : other.contexts) {
        theirs.event = event_numbers.at(theirs.event);
        context_numbers.push_back(contexts.add(theirs));
    }
    const std::vector<u32> image_numbers = add_counts(other, context_numbers);
    const auto here = [&](frame theirs) { return frame{image_numbers[theirs.image], theirs.where}; };
    for (const arc& theirs : other.arcs)
        arcs.push_back(
            {context_numbers[theirs.context], here(theirs.caller), here(theirs.callee), theirs.count});
}

} // namespace op
