#include "libpp/commands/differential.h"

#include "libpp/commands/report_source.h"
#include "libpp/profile/warnings.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

/// "parse", "thread=worker" or "parse in thread=worker".
std::string subject_of(const difference_row& row)
{
    const profile& owner = *row.owner;
    if (!row.symbol)
        return owner.group_title(row.group);
    const std::string& name = owner.functions[row.symbol->function].name;
    return owner.is_grouped() ? strf("{} in {}", name, owner.group_title(row.group)) : name;
}

/// A message for each row that --fail-above objects to.
strings regressions_in(const comparison& compared, std::optional<double> fail_above)
{
    strings messages;
    for (const difference_row& row : compared.rows)
        if (fail_above && row.points > *fail_above)
            messages.push_back(strf(
                "regression: {} rose by {:.2f} points, which is more than noise and than --fail-above={}",
                subject_of(row), row.points, *fail_above));
    return messages;
}

} // namespace

int write_differential_report(opreport_request request, const specification& baseline_spec,
                              const specification& new_spec)
{
    request.report.options.is_compared = true;
    request.report.options.wall = wall_use::always; // one side may have only run, or only waited
    report_source source(request.report, new_spec);
    request.search.roots = source.opener().finder().named_roots();
    report_source baseline_source(request.report, baseline_spec);
    const profile before = baseline_source.read_some();
    const profile after = source.read_some();
    warn_about(before);
    warn_about(after);

    comparison compared = compare_profiles(before, after, request.how);
    compared.old_scale = 1.0 / static_cast<double>(baseline_source.sessions().size());
    compared.new_scale = 1.0 / static_cast<double>(source.sessions().size());
    if (request.only_significant)
        std::erase_if(compared.rows, [](const difference_row& row) { return !row.significant; });
    const strings regressions = regressions_in(compared, request.fail_above);
    const report_origin origin = request.origin();

    output out(request.output_file);
    out.write_then_warn(
        [&] {
            request.format().write({after, request.how, origin, &compared}, out);
        },
        [&] { std::ranges::for_each(regressions, warn); });
    return regressions.empty() ? 0 : 1;
}

} // namespace op
