#include "libpp/commands/opgprof.h"

#include "libpp/commands/report_source.h"
#include "libpp/output/gmon.h"
#include "libpp/output/row_order.h"
#include "libpp/profile/events.h"
#include "libpp/profile/warnings.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

/// The most specific of the terms that name images.
const strings& image_names_in(const specification& spec)
{
    if (!spec.libraries.empty())
        return spec.libraries;
    return spec.images.empty() ? spec.apps : spec.images;
}

bool is_named_binary(const profile& sampled, u32 binary_number, const strings& names)
{
    const binary& candidate = sampled.binaries[binary_number];
    return std::ranges::any_of(names, [&](const std::string& name) {
        const bool is_its_file = candidate.opened && name == candidate.opened->binary_path;
        return is_its_file || names_image(name, sampled.image_of(binary_number).name, candidate.kind);
    });
}

/// Throws unless exactly one binary with samples has one of the names. Without names, all qualify.
u32 choose_binary(const profile& sampled, const strings& names)
{
    std::vector<u32> chosen;
    for (u32 number = 0; number < sampled.binaries.size(); ++number)
        if (!sampled.binaries[number].samples.empty() &&
            (names.empty() || is_named_binary(sampled, number, names)))
            chosen.push_back(number);
    if (chosen.empty())
        fail("no sample fell in {} itself; name one of the images that opreport lists", join(names, " or "));
    if (chosen.size() == 1)
        return chosen[0];
    const std::string problem =
        strf("gmon.out describes one binary, and {} with samples match; name one, as in opgprof ./app",
             chosen.size());
    if (names.empty())
        fail_usage("{}", problem);
    fail("{}", problem);
}

/// "gmon.out.2-worker". The rank makes it unique, since little of a label's text is safe in a file's name.
std::string gmon_name_for(const std::string& output_file, size_t rank, const strings& label_values)
{
    constexpr size_t most_bytes = 40;
    std::string suffix = join(label_values, "-").substr(0, most_bytes);
    for (char& letter : suffix)
        if (std::isalnum(static_cast<u8>(letter)) == 0 && letter != '-')
            letter = '_';
    return strf("{}.{}-{}", output_file, rank, suffix);
}

/// For --by. Lists the files on stdout.
void write_gmon_for_each_group(const profile& sampled, u32 binary_number, double threshold,
                               const std::string& output_file)
{
    constexpr size_t most_files = 64;
    std::vector<u32> groups = arrange_groups(sampled, {});
    std::erase_if(groups, [&](u32 group) {
        return !has_gmon_samples(sampled, {binary_number, group, threshold});
    });
    if (groups.empty())
        fail("{} has no samples above the threshold; lower it", sampled.binaries[binary_number].name);
    if (groups.size() > most_files)
        fail("--by would write {} files, and the limit is {}; choose some with label:KEY=GLOB or --threshold",
             groups.size(), most_files);
    output listing;
    for (size_t index = 0; index < groups.size(); ++index) {
        const std::string path = gmon_name_for(output_file, index + 1, sampled.group_names(groups[index]));
        output out(path);
        write_gmon(sampled, {binary_number, groups[index], threshold}, out);
        out.flush();
        listing.print("{}: {}\n", printable(path), sampled.group_title(groups[index]));
    }
    listing.flush();
}

void check_output_file_for_groups(const std::string& output_file)
{
    const bool is_stream = output_file.empty() || output_file.starts_with("/dev/");
    if (is_stream)
        fail_usage(
            "--by writes a file for each value, named after --output-filename; give a plain file's name");
}

} // namespace

int run_opgprof(report_request request, const std::string& output_file)
{
    profile_options& options = request.options;
    if (!options.group_keys.empty())
        check_output_file_for_groups(output_file);
    apply_merge(options, "all");
    options.symbols = true;
    options.addresses = true;
    options.stacks = true;
    options.code = true;
    options.wall = wall_use::alone;

    report_source source(request, single_specification(request.terms));
    const profile sampled = source.read_some();
    if (sampled.classes.size() > 1)
        fail("gmon.out holds one event, and there are several; choose one with {}",
             terms_for_one_event(sampled));
    const u32 binary_number = choose_binary(sampled, image_names_in(source.spec()));
    if (sampled.is_grouped()) {
        write_gmon_for_each_group(sampled, binary_number, request.threshold, output_file);
    } else {
        output out(output_file);
        write_gmon(sampled, {.binary = binary_number, .threshold = request.threshold}, out);
        out.flush();
    }
    warn_about_losses(sampled);
    return 0;
}

} // namespace op
