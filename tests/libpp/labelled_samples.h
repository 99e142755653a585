#pragma once

#include "libpp/profile/build_profile.h"

namespace op {

inline event clock_at(u64 period)
{
    return {.name = "cpu-clock", .count = period, .unit = value_unit::nanoseconds};
}

/// "thread=io" and the like.
inline label_set labels_from(const strings& assignments)
{
    label_set labels;
    for (std::string_view rest : assignments) {
        const std::string_view key = take_until(rest, '=');
        labels.set(key, rest);
    }
    return labels;
}

/// Samples with labels and stacks, laid by hand. All code lies in one kernel module, "mod", whose symbols are
/// saved with the samples, so no file is read.
class labelled_samples {
public:
    labelled_samples() { record(clock_at(1000)); }

    /// Later samples are of a new recording, and of this event.
    void record(const event& counted, bool separate_cgroup = false)
    {
        recording_ = {.events = {counted}, .callgraph_depth = 8, .separate_cgroup = separate_cgroup};
        also_sample(counted);
    }
    /// Later samples are of this event, in the same recording.
    void also_sample(const event& counted) { event_ = counted; }

    /// `stack` names functions, outermost first, as in "main;parse". Each function has one sampled address.
    void add(const std::string& stack, u64 count, const strings& labels = {})
    {
        loaded_samples& samples = data_.samples;
        const u32 context_number = samples.contexts.add(
            {samples.events.add(event_), labels_from(labels), data_.recordings.add(recording_)});
        const u32 image_number =
            samples.image_number({.kind = image_kind::module, .name = "mod", .section = ".text"});
        image_samples& holder = samples.images[image_number];
        u32 node = 0;
        u64 offset = 0;
        for (const std::string& name : split_list(stack, ';')) {
            offset = function_size * functions_.add(name);
            holder.symbols[offset] = {{link_address(offset), function_size, name}};
            node = samples.stacks.child(node, samples.frames.add({image_number, file_offset(offset)}));
        }
        holder.counts.add(context_number, offset, event_.tally_of(count));
        samples.stack_counts.add(context_number, node, event_.tally_of(count));
    }

    /// Always with symbols and stacks.
    profile build(const strings& terms = {}, profile_options options = {})
    {
        options.symbols = true;
        options.stacks = true;
        return build_profile(data_, parse_specification(terms).main, options, opener_);
    }

private:
    static constexpr u64 function_size = 16;

    session_contents data_;
    recording_info recording_;
    event event_;
    interner<std::string> functions_;
    image_opener opener_{search_places()};
};

} // namespace op
