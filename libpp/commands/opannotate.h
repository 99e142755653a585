#pragma once

#include "libpp/annotate/listing.h"
#include "libpp/commands/report_source.h"

namespace op {

/// opannotate's command line.
struct opannotate_request {
    report_request report;
    listing_options listing; ///< its threshold, command line and search roots are taken from `report`
};

/// Reads the selected sessions and writes the listing. Returns the exit status.
int run_opannotate(opannotate_request request);

} // namespace op
