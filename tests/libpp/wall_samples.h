#pragma once

#include "libpp/output/formats.h"
#include "libpp/select/wall.h"
#include "libutil++/os/process.h"
#include "tests/fixtures.h"
#include "tests/libpp/labelled_samples.h"

namespace op {

inline event measured_event(std::string_view name, value_unit unit)
{
    return {.name = std::string(name), .description = "described", .weighted = true, .unit = unit};
}

/// A recording as operf --wall makes it, laid by hand, with a clock of 1 ms. Images are modules whose symbols
/// are saved with the samples, so no file is read. All samples are of the executable "app".
///
/// A stack is written outermost first, as in "main;*nap;libc:sleep;kernel:schedule". A function without an
/// image is in "app". The star marks where the samples are counted; without one, that is the innermost frame.
class wall_samples {
public:
    const event clock = clock_at(millisecond);
    const event off_cpu = measured_event(off_cpu_event_name, value_unit::nanoseconds);
    /// It may be changed between samples.
    recording_info recording{.events = {clock, off_cpu},
                             .separate_lib = true,
                             .separate_kernel = true,
                             .callgraph_depth = 8,
                             .recorded_by = recording_tool::operf};

    void run(const std::string& stack, u64 milliseconds, const strings& labels = {})
    {
        add(clock, stack, clock.tally_of(milliseconds), labels);
    }

    /// So many waits, which take `milliseconds` together.
    void wait(const std::string& stack, u64 milliseconds, const strings& labels = {}, u64 waits = 1)
    {
        add(off_cpu, stack, {waits, milliseconds * millisecond}, labels);
    }

    void wait_without_stack(const std::string& problem, u64 milliseconds)
    {
        const u32 image_number = data_.samples.image_number({.kind = image_kind::unknown,
                                                             .name = no_stack_image_name,
                                                             .instance = hash_bytes(problem),
                                                             .problem = problem});
        const frame place{image_number, file_offset(0)};
        count_at(place, node_below(0, place), context_of(off_cpu, {}), {1, milliseconds * millisecond});
    }

    /// The frame "[truncated]" marks a stack as cut short, and the function "?" has no name.
    void add(const event& counted, const std::string& stack, const tally& amount, const strings& labels = {})
    {
        const u32 context_number = context_of(counted, labels);
        u32 node = 0;
        frame counted_at;
        bool has_met_star = false;
        for (const std::string& word : split_list(stack, ';')) {
            const bool has_star = word.starts_with('*');
            const frame place = frame_named(word.substr(has_star ? 1 : 0));
            node = node_below(node, place);
            if (!has_met_star)
                counted_at = place;
            has_met_star = has_met_star || has_star;
        }
        count_at(counted_at, node, context_number, amount);
    }

    /// Always with symbols. With stacks, an image's name selects by callers, as it does in opreport.
    profile build(const strings& terms = {}, profile_options options = {})
    {
        options.symbols = true;
        specification spec = parse_specification(terms).main;
        spec.selects_by_callers = options.stacks;
        return build_profile(data_, spec, options, opener_);
    }

    /// What opreport writes in a format.
    std::string report(const char* format_name, const strings& terms = {},
                       const layout& how = {.symbols = true}, profile_options options = {})
    {
        const output_format& format = output_format_named(format_name);
        options.stacks = format.needs.stacks || how.call_graph || how.inclusive;
        options.wall = format.needs.wall;
        const profile sampled = build(terms, options);
        const scratch place;
        const std::string path = place.path() + "/report";
        output out(path);
        format.write({sampled, how, report_origin()}, out);
        out.flush();
        return read_file(path).value_or("");
    }

private:
    u32 context_of(const event& counted, const strings& labels)
    {
        label_set all = labels_from(labels);
        all.set(label_key::executable, "app");
        return data_.samples.contexts.add(
            {data_.samples.events.add(counted), all, data_.recordings.add(recording)});
    }

    frame frame_named(const std::string& word)
    {
        constexpr u64 function_size = 16;
        loaded_samples& samples = data_.samples;
        if (word == "[truncated]")
            return {samples.image_number({.kind = image_kind::truncated, .name = word}),
                    location::from_bits(1)};
        const size_t colon = word.find(':');
        const std::string image_name = colon == std::string::npos ? "app" : word.substr(0, colon);
        const std::string name = word.substr(colon + 1);
        const u32 image_number =
            samples.image_number({.kind = image_kind::module, .name = image_name, .section = ".text"});
        const u64 offset = function_size * functions_.add(name);
        if (name != "?")
            samples.images[image_number].symbols[offset] = {{link_address(offset), function_size, name}};
        return {image_number, file_offset(offset)};
    }

    u32 node_below(u32 parent, frame place)
    {
        return data_.samples.stacks.child(parent, data_.samples.frames.add(place));
    }

    void count_at(frame place, u32 node, u32 context_number, const tally& amount)
    {
        data_.samples.images[place.image].counts.add(context_number, place.where.bits(), amount);
        data_.samples.stack_counts.add(context_number, node, amount);
    }

    session_contents data_;
    interner<std::string> functions_;
    image_opener opener_{search_places()};
};

/// 100 ms of work, one wait of a second, and 500 waits of a millisecond.
inline void lay_work_and_naps(wall_samples& samples)
{
    samples.run("main;work", 100);
    samples.wait("main;*long_nap;libc:sleep;kernel:schedule", 1000, {"state=sleeping"});
    samples.wait("main;*short_naps;libc:sleep;kernel:schedule", 500, {"state=sleeping"}, 500);
}

} // namespace op
