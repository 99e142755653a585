#include "libpp/commands/opannotate.h"

#include "libpp/commands/advice.h"
#include "libpp/output/header.h"
#include "libpp/profile/warnings.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

void check_listing_flags(const listing_options& listing)
{
    if (!listing.source && !listing.assembly)
        fail_usage("nothing to do; give --source, --assembly or both");
    const bool has_source_flags =
        !listing.output_dir.empty() || !listing.include_files.empty() || !listing.exclude_files.empty();
    if (listing.assembly && has_source_flags)
        fail_usage(
            "--output-dir, --include-file and --exclude-file are for source alone; leave out --assembly");
    if (listing.inclusive && listing.assembly)
        fail_usage("--inclusive is for source alone; leave out --assembly");
    check_source_search(listing.search);
    if (!listing.objdump_parameters.empty() && !listing.assembly)
        fail_usage("--objdump-params needs --assembly; add it");
}

void ask_for_what_listing_needs(const listing_options& listing, profile_options& options)
{
    options.symbols = true;
    options.addresses = true;
    options.code = true;
    options.lines = listing.source;
    options.inlines = listing.inclusive;
    options.stacks = listing.inclusive;
    options.filter_keeps_stacks = listing.inclusive;
    options.merge_lib = false;
    if (listing.assembly) // each compilation has code of its own
        options.merge_tiers = false;
    options.filter_takes_parts = true;
    options.groups_are_columns = true;
    options.wall = wall_use::if_split;
}

} // namespace

int run_opannotate(opannotate_request request)
{
    listing_options& listing = request.listing;
    check_listing_flags(listing);
    ask_for_what_listing_needs(listing, request.report.options);

    specification spec = single_specification(request.report.terms);
    spec.selects_by_callers = listing.inclusive;
    report_source source(request.report, std::move(spec));
    listing.threshold = request.report.threshold;
    listing.command_line = request.report.command_line;
    listing.search.roots = source.opener().finder().named_roots();

    const profile sampled = source.read_some();
    class_labels(sampled); // throws if the classes differ in more ways than the margin can show
    warn_about(sampled);
    warn_about_timer(sampled);
    if (listing.inclusive)
        warn_if_stackless(sampled);

    output out;
    if (listing.assembly)
        write_annotated_assembly(sampled, listing, out);
    else
        write_annotated_source(sampled, listing, out);
    out.flush();
    return 0;
}

} // namespace op
