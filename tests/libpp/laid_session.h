#pragma once

#include "libpp/annotate/listing.h"
#include "libpp/profile/build_profile.h"
#include "tests/fixtures.h"

namespace op {

/// A session whose samples are laid by hand, and which never reaches the disk.
class laid_session {
public:
    /// Adds samples at a place. `name` becomes one of the image's saved symbols, unless its size is 0.
    void add(const recording_info& recording, const image& holder, u64 place, const saved_symbol& name = {},
             u64 count = 1)
    {
        loaded_samples& samples = data_.samples;
        const event clock = test_info().events[0];
        const u32 context_number = samples.contexts.add(
            {.event = samples.events.add(clock), .recording = data_.recordings.add(recording)});
        image_samples& sampled = samples.images[samples.image_number(holder)];
        sampled.counts.add(context_number, place, clock.tally_of(count));
        if (name.function.size != 0)
            sampled.symbols[name.function.start.value] = name;
    }

    /// The profile is valid until the next call.
    profile resolve(search_places places = {},
                    const profile_options& options = {
                        .symbols = true, .addresses = true, .lines = true, .code = true})
    {
        opener_.emplace(std::move(places));
        return build_profile(data_, {}, options, *opener_);
    }

private:
    session_contents data_;
    std::optional<image_opener> opener_;
};

/// Runs a shell command in the folder, and returns its stdout. Throws if it fails.
inline std::string run_in(const scratch& place, const std::string& command)
{
    std::string printed = output_of(strf("cd {} && ({}) && printf +", place.path(), command));
    if (!printed.ends_with('+'))
        fail("this command failed: {}", command);
    printed.pop_back();
    return printed;
}

/// An ELF file as the collector would have recorded it.
inline image image_of_file(const std::string& path)
{
    const unique_fd file = open_regular(path);
    const std::optional<elf_file> elf = elf_file::read(file.get());
    if (!elf)
        fail("{} is not an ELF file", path);
    return {.name = path,
            .content = take_fingerprint(file.get(), *elf),
            .segments = elf->segments(),
            .mtime = nanoseconds(status_of(file.get()).st_mtim)};
}

/// What write_annotated_source() or write_annotated_assembly() writes, as the options choose.
inline std::string listing_of(const profile& sampled, const listing_options& options)
{
    const scratch place;
    const std::string path = place.path() + "/listing";
    output out(path);
    if (options.assembly)
        write_annotated_assembly(sampled, options, out);
    else
        write_annotated_source(sampled, options, out);
    return read_file(path).value_or("");
}

/// The text of the error that `action` throws; empty if it throws none.
template <typename Action>
std::string error_thrown_by(Action action)
{
    try {
        action();
    } catch (const error& failure) {
        return failure.what();
    }
    return {};
}

} // namespace op
