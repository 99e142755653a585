#pragma once

#include "libpp/commands/report_source.h"
#include "libpp/output/layout.h"
#include "libpp/sources/source_files.h"

/// One function, and one file, for each output.
namespace op {

void write_image_text(const profile& p, const layout& how, output& out);
void write_symbol_text(const profile& p, const layout& how, output& out);
void write_call_graph_text(const profile& p, const layout& how, output& out);
void write_xml(const profile& p, const layout& how, const report_request& request, bool call_graph,
               output& out);
void write_folded(const profile& p, output& out);
void write_pprof(const profile& p, output& out);
/// `timeline` holds the slots that the profile was read with. With a baseline, the flame graph is
/// differential.
void write_html(const profile& p, const profile* baseline, const std::vector<time_span>& timeline,
                const source_search& search, output& out);
/// gprof's gmon.out for one binary.
void write_gmon(const profile& p, u32 binary_number, double threshold, output& out);

} // namespace op
