#include "libpp/profile/binary_resolver.h"

#include "libpp/resolve/image_recordings.h"
#include "libpp/select/wall.h"

namespace op {
namespace {

/// The name that reports give an image.
std::string shown_path(const image& described)
{
    if (described.kind == image_kind::anonymous)
        return printable(strf("{} (tgid:{} range:{:#x}-{:#x})", described.name, described.tgid,
                              described.low.value, described.high.value));
    return printable(described.name);
}

/// Of a module's sections, real code stands for the binary rather than stubs, and then one that has symbols.
bool represents_binary_better(const opened_image& candidate, const opened_image& current)
{
    if (candidate.holds_stubs != current.holds_stubs)
        return current.holds_stubs;
    return candidate.source && !current.source;
}

} // namespace

binary_resolver::binary_resolver(profile& result, const profile_options& options, image_opener& opener)
    : profile_(result), opener_(opener), wants_files_(options.lines || options.inlines || options.code),
      binary_numbers_(result.data.samples.images.size(), no_index),
      recordings_(recordings_of_images(result.data.samples)), opened_(result.data.samples.images.size())
{
}

binary_resolver::identity binary_resolver::identity_of(const image& described)
{
    if (stands_for_no_stack(described)) // one row, whatever the causes
        return {.content = 0, .name = described.name};
    // A module's stubs differ from one load to the next, so only its build-id tells that they belong to it.
    const std::string& build_id = described.content.build_id;
    const bool is_known_by_build_id = described.kind == image_kind::module && !build_id.empty();
    // If the content is known, the folder does not matter.
    const std::string path = shown_path(described);
    return {.content = is_known_by_build_id ? hash_bytes(build_id) : described.content_key(),
            .name = is_unverifiable(described) ? path : std::string(base_name(path))};
}

u32 binary_resolver::binary_of(u32 image_number)
{
    u32& number = binary_numbers_[image_number];
    if (number != no_index)
        return number;
    const image& described = profile_.data.samples.images[image_number].image;
    const auto next_number = static_cast<u32>(profile_.binaries.size());
    const auto [entry, is_new] = numbers_.try_emplace(identity_of(described), next_number);
    if (is_new) {
        const std::string path = shown_path(described);
        profile_.binaries.push_back({.path = path,
                                     .name = std::string(base_name(path)),
                                     .image = image_number,
                                     .kind = described.kind,
                                     .recording = recordings_[image_number],
                                     .stands_for_no_stack = stands_for_no_stack(described)});
    }
    number = entry->second;
    return number;
}

opened_image& binary_resolver::open(u32 image_number)
{
    std::shared_ptr<opened_image>& opened = opened_[image_number];
    if (opened)
        return *opened;
    const recording_info& recording = profile_.data.recordings[recordings_[image_number]];
    opened = opener_.open(profile_.data.samples.images[image_number], recording, wants_files_);
    profile_.sources.push_back(opened);

    const u32 binary_number = binary_of(image_number);
    binary& owner = profile_.binaries[binary_number];
    if (!owner.opened || represents_binary_better(*opened, *owner.opened))
        owner.opened = opened;
    return *opened;
}

} // namespace op
