#pragma once

#include "libpp/commands/report_source.h"
#include "libpp/output/layout.h"
#include "libpp/sources/source_files.h"

namespace op {

struct opreport_request {
    report_request report;
    layout how;
    std::string format = "text";
    bool has_chosen_format = false;
    std::string output_file;
    source_search search; ///< for the HTML report
    bool symbols = false, call_graph = false, explain = false;
    bool significant = false;
    std::optional<double> fail_above;
    i64 period = 0;
    bool follow = false, top = false;
};

int run_opreport(opreport_request request);

/// One report in the format asked for. `periodic` marks one of a series, and `first` the start of that.
void write_report(const profile& p, const opreport_request& request, output& out, bool periodic = false,
                  bool first = true);

/// --interval, --follow and --top.
int run_periodic_report(const opreport_request& request, report_source& source);

} // namespace op
