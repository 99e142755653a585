// Writes the sessions of imagined devices, whose stacks are drawn at random from a real recording. They go
// through the collector's own writer, which also merges them.
#include "libop/session/interval_reader.h"
#include "libop/session/manifest_file.h"
#include "libop/session/session_writer.h"
#include "libutil++/base/quantity.h"
#include "libutil++/os/options.h"
#include "libutil++/os/process.h"

#include <random>

namespace {

using namespace op;

class stack_source {
public:
    explicit stack_source(const std::string& path)
    {
        const folder session = folder::open(path);
        strings damage;
        const manifest contents = load_manifest(session, read_manifest_bytes(session), damage);
        info = contents.info;
        for (const segment_entry& entry : contents.segments)
            read_intervals(
                session, contents, entry, [](auto&) { return true; },
                [&](auto&, const interval& next) { all_.add(next.samples); }, damage);
        for (const count_table::entry& entry : all_.stack_counts.entries())
            if (entry.amount.value == info.events[0].count * entry.amount.count)
                samples_.insert(samples_.end(), entry.amount.count, entry);
        if (samples_.empty())
            fail("{} has no stacks of its first event", path);
    }

    sample_set draw(u64 count, u64 seed)
    {
        std::mt19937_64 random(seed);
        count_table drawn;
        for (u64 number = 0; number < count; ++number) {
            const count_table::entry& one = samples_[random() % samples_.size()];
            drawn.add(one.context, one.place, info.events[0].tally_of(1));
        }
        sample_set samples;
        std::map<u32, u32> images; // by their numbers in `all_`
        for (const count_table::entry& entry : drawn.entries()) {
            const u32 context = samples.contexts.add(all_.contexts[entry.context]);
            const u32 node = copy_stack(static_cast<u32>(entry.place), samples, images);
            const frame innermost = samples.frames[samples.stacks[node].label];
            samples.stack_counts.add(context, node, entry.amount);
            samples.images[innermost.image].counts.add(context, innermost.where.bits(), entry.amount);
        }
        samples.take_needed_names(all_);
        return samples;
    }

    recording_info info;

private:
    u32 copy_stack(u32 node, sample_set& to, std::map<u32, u32>& images) const
    {
        if (node == 0)
            return 0;
        const u32 parent = copy_stack(all_.stacks[node].parent, to, images);
        const frame& own = all_.frames[all_.stacks[node].label];
        const auto [image, is_new] = images.try_emplace(own.image);
        if (is_new)
            image->second = to.image_number(all_.images[own.image].image);
        return to.stacks.child(parent, to.frames.add({image->second, own.where}));
    }

    sample_set all_;
    std::vector<count_table::entry> samples_; ///< one for each
};

struct session_plan {
    u64 devices = 1, run = 1, first = 0, intervals = 1, seconds = 10, samples = 100, start = 1'700'000'000;
    u64 max_size = default_max_size, packed = 0, merged = 1;
    std::string host;
    label_set labels;
};

void lay_session(const session_plan& plan, u64 device, stack_source& source, const folder& sessions)
{
    const u64 run = plan.run + device;
    recording_info info = source.info;
    info.host = plan.host.empty() ? strf("device-{}", run) : plan.host;
    info.labels = plan.labels;
    info.recorded_by = recording_tool::oprofiled;
    session_writer writer(sessions.make(plan.devices == 1 ? "current" : info.host), info, plan.max_size,
                          plan.packed != 0 ? write_style::sparing : write_style::usual);
    for (u64 number = plan.first; number < plan.first + plan.intervals * plan.merged; number += plan.merged) {
        const auto start = static_cast<i64>(plan.start + number * plan.seconds) * second;
        const interval next{.span = {start, start + static_cast<i64>(plan.seconds * plan.merged) * second},
                            .samples = source.draw(plan.samples * plan.merged, run << 32 | number),
                            .ids = {{run, number, number + plan.merged - 1}}};
        writer.commit({&next, 1});
        writer.keep_within_size();
    }
}

int lay_sessions(int argc, const char** argv)
{
    session_plan plan;
    const auto number = [](const char* name, const char* help, u64& value) {
        return option{name, 0, "N", help, [name, &value](auto& text) { value = parse_size(name, text); }};
    };
    const std::optional<strings> folders = parse_options(
        {"lay_sessions", "SOURCE_SESSION SESSION_DIR"},
        {number("devices", "how many sessions", plan.devices),
         number("run", "the id of the first device's run", plan.run),
         number("first", "the number of the first interval", plan.first),
         number("intervals", "how many are added to each session", plan.intervals),
         number("seconds", "an interval's length", plan.seconds),
         number("samples", "in each interval", plan.samples),
         number("start", "of interval 0, in seconds since 1970", plan.start),
         number("max-size", "of a session", plan.max_size),
         number("merged", "how many each one holds already", plan.merged),
         number("packed", "1 for the field preset's segments", plan.packed),
         {"host", 0, "NAME", "in the place of device-RUN", set_text(plan.host)},
         {"label", 0, "KEY=VALUE", "", [&](auto& text) { add_given_label(plan.labels, "--label", text); }}},
        argc, argv);
    if (!folders)
        return 0;
    stack_source source(folders->at(0));
    const folder sessions = folder::create(folders->at(1) + "/samples");
    for (u64 device = 0; device < plan.devices; ++device)
        lay_session(plan, device, source, sessions);
    return 0;
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("lay_sessions", [&] { return lay_sessions(argc, argv); });
}
