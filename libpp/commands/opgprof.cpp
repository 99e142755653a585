#include "libpp/commands/opgprof.h"

#include "libpp/commands/report_source.h"
#include "libpp/output/gmon.h"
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
        if (sampled.binaries[number].samples != 0 &&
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

} // namespace

int run_opgprof(report_request request, const std::string& output_file)
{
    profile_options& options = request.options;
    apply_merge(options, "all");
    options.symbols = true;
    options.addresses = true;
    options.stacks = true;
    options.code = true;

    report_source source(request, single_specification(request.terms));
    const profile sampled = source.read_some();
    if (sampled.classes.size() > 1)
        fail("gmon.out holds one event, and there are several; choose one with {}",
             terms_for_one_event(sampled));
    output out(output_file);
    write_gmon(sampled, choose_binary(sampled, image_names_in(source.spec())), request.threshold, out);
    out.flush();
    warn_about_losses(sampled);
    return 0;
}

} // namespace op
