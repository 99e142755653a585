#include "libpp/profile/build_profile.h"

#include "libpp/profile/classes.h"
#include "libpp/profile/stack_builder.h"
#include "libpp/resolve/image_match.h"
#include "libutil++/os/progress.h"

namespace op {
namespace {

/// A file on the command line that has another path than the sampled one still names the images of the same
/// build. An image without a fingerprint is known only by its base name.
void add_images_of_same_build(const std::string& path, const loaded_samples& samples, strings& image_names)
{
    const std::string whole_path = absolute_path(path);
    const bool is_sampled_path = std::ranges::any_of(samples.images, [&](const image_samples& one) {
        return names_image(whole_path, one.image.name, one.image.kind);
    });
    if (is_sampled_path)
        return;
    const unique_fd file = open_regular(path);
    const auto elf = file ? elf_file::map(file.get()) : std::nullopt;
    if (!elf)
        return;
    for (const image_samples& one : samples.images) {
        const bool has_fingerprint = one.image.content != fingerprint();
        const bool is_same_build = has_fingerprint
                                       ? compare_content(one.image, file.get(), *elf) == file_fault::none
                                       : base_name(one.image.name) == base_name(path);
        if (is_same_build)
            image_names.push_back(one.image.name);
    }
}

void add_selected_samples(profile& sampled, const specification& spec, const profile_options& options,
                          image_opener& opener)
{
    const sample_selection selection(sampled, spec, options);
    site_resolver resolver(sampled, options, opener);
    row_builder rows(sampled, options, selection, arrange_classes(sampled, selection, options), resolver);

    progress resolving("resolving images");
    const size_t image_count = sampled.data.samples.images.size();
    for (u32 image_number = 0; image_number < image_count; ++image_number) {
        resolving.show(image_number, image_count);
        rows.add_image(image_number);
    }
    if (options.stacks)
        add_stacks_and_arcs(sampled, options, rows, resolver);
    rows.finish();
}

} // namespace

profile build_profile(session_contents data, specification spec, const profile_options& options,
                      image_opener& opener)
{
    profile sampled{std::move(data)};
    sampled.data.samples.stacks.stop_growing();
    sampled.has_stacks = !sampled.data.samples.stack_counts.empty();
    sampled.has_session_faults = !sampled.data.warnings.empty();
    if (!spec.images.empty())
        for (const std::string& word : spec.words)
            if (path_exists(word))
                add_images_of_same_build(word, sampled.data.samples, spec.images);
    add_selected_samples(sampled, spec, options, opener);
    return sampled;
}

} // namespace op
