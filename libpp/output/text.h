#pragma once

#include "libpp/output/report.h"

/// The kinds of table that the text format has, each in the file of its name. Their layout is OProfile's,
/// which scripts parse.
namespace op {

void write_image_text(const profile& sampled, const layout& how, output& out);
/// Also for --by without symbols, which lists the groups alone.
void write_symbol_text(const profile& sampled, const layout& how, output& out);
void write_call_graph_text(const profile& sampled, const layout& how, output& out);
void write_difference_text(const profile& sampled, const comparison& compared, const layout& how,
                           output& out);
/// For --compare=cost, which OProfile did not have.
void write_cost_text(const profile& sampled, const comparison& compared, const layout& how, output& out);

} // namespace op
