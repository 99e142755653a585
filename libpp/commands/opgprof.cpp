#include "libpp/commands/opgprof.h"

#include "libpp/commands/advice.h"
#include "libpp/output/writers.h"
#include "libpp/profile/events.h"
#include "libpp/profile/explain.h"
#include "libutil++/base/error.h"

namespace op {

int run_opgprof(report_request request, const std::string& output_file)
{
    profile_options& o = request.options;
    apply_merge(o, "all");
    o.symbols = o.addresses = o.stacks = o.code = true;
    report_source source(request, single_specification(request.terms));
    const profile p = source.read_some();
    if (p.classes.size() > 1)
        fail("gmon.out holds one event, and there are several; choose one with {}", terms_for_one_event(p));
    const specification& spec = source.spec();
    const strings& names = !spec.libraries.empty() ? spec.libraries
                           : !spec.images.empty()  ? spec.images
                                                   : spec.apps;
    std::vector<u32> chosen;
    for (u32 number = 0; number < p.binaries.size(); ++number) {
        const binary& b = p.binaries[number];
        const auto is_named = [&](auto& name) {
            return names_image(name, p.data.samples.images[b.image].image.name, b.kind) ||
                   (b.opened && name == b.opened->binary_path);
        };
        if (b.samples != 0 && (names.empty() || std::any_of(names.begin(), names.end(), is_named)))
            chosen.push_back(number);
    }
    if (chosen.empty())
        fail("no sample fell in {} itself; name one of the images that opreport lists", join(names, " or "));
    if (chosen.size() > 1)
        throw error(
            strf("gmon.out describes one binary, and {} with samples match; name one, as in opgprof ./app",
                 chosen.size()),
            names.empty() ? 2 : 1);
    output out(output_file);
    write_gmon(p, chosen[0], request.threshold, out);
    out.flush();
    warn_about_losses(p);
    return 0;
}

} // namespace op
