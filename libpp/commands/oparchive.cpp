#include "libpp/commands/oparchive.h"

#include "libop/bundle/bundle_limits.h"
#include "libop/legacy/oprofile_session.h"
#include "libpp/commands/archive_writer.h"
#include "libpp/pack/bundle_request.h"
#include "libpp/select/sessions.h"
#include "libutil++/base/error.h"
#include "libutil++/os/output.h"

#include <set>

namespace op {
namespace {

/// The profile is built only to learn which files a report could need: resolving as deeply as any report does
/// makes the opener find them all.
void ask_for_every_file(profile_options& options, bool with_sources)
{
    apply_merge(options, "cpu,tgid,cgroup");
    options.symbols = true;
    options.lines = true;
    options.code = true;
    options.stacks = true; // callers may lie in binaries that have no samples of their own
    options.include_idle = true;
    options.inlines = with_sources;
}

archive_plan plan_files(archive_request& request, report_source& source, bool is_for_bundle)
{
    const profile sampled = source.read_some();
    if (!is_for_bundle) // whose packing tells of it
        for (const std::string& damage : sampled.data.warnings)
            warn(damage);

    const search_places& places = source.opener().finder().places();
    archive_plan plan;
    plan_binaries(sampled, places.all_roots(), plan);
    if (request.sources) {
        request.search.roots = places.named_roots();
        plan_sources(sampled, request.search, plan);
    }
    return plan;
}

void list_archived_files(const archive_plan& plan, const strings& sessions)
{
    output out;
    std::set<std::string_view> listed; // a source may be packed at two places
    for (const auto& [place, original] : plan) {
        const bool is_new = listed.insert(original).second;
        if (is_new)
            out.print("{}\n", printable(original));
    }
    for (const std::string& session : sessions)
        for (const std::string& path : files_below(session))
            out.print("{}\n", printable(strf("{}/{}", session, path)));
    out.flush();
}

} // namespace

int run_oparchive(archive_request request)
{
    if (request.output.empty() && !request.list_only)
        fail_usage("no destination; give --output-directory");
    if (!request.report.options.group_keys.empty())
        fail_usage(
            "an archive keeps every label, so --by has nothing to split; give it to opreport archive:DIR");
    check_source_search(request.search);
    if (request.sources && !request.binaries)
        fail_usage("--sources needs the binaries, which name them; leave it or --no-binaries out");
    ask_for_every_file(request.report.options, request.sources);

    specification spec = single_specification(request.report.terms);
    if (!spec.fleet.empty())
        fail_usage(
            "a fleet has no sessions to pack; for one file, use opreport --format=html or --format=pprof");
    report_source source(request.report, std::move(spec));
    check_session_names_differ(source.sessions());
    const bool makes_bundle =
        !request.list_only && is_bundle_name(request.output) && !is_folder(request.output);
    const archive_plan plan = request.binaries ? plan_files(request, source, makes_bundle) : archive_plan();
    if (request.list_only)
        list_archived_files(plan, source.sessions());
    else if (makes_bundle)
        write_bundle(
            {.path = request.output, .sessions = source.sessions(), .range = source.range(), .files = plan});
    else
        write_archive(request.output, plan, source.sessions());
    return 0;
}

} // namespace op
