#include "libpp/output/text.h"

namespace op {

void write_text(const report& wanted, output& out)
{
    if (wanted.position == series_position::later)
        out.write("\n");
    if (wanted.compared && wanted.compared->by_cost)
        write_cost_text(wanted.sampled, *wanted.compared, wanted.how, out);
    else if (wanted.compared)
        write_difference_text(wanted.sampled, *wanted.compared, wanted.how, out);
    else if (wanted.how.call_graph)
        write_call_graph_text(wanted.sampled, wanted.how, out);
    else if (wanted.how.symbols || wanted.sampled.is_grouped())
        write_symbol_text(wanted.sampled, wanted.how, out);
    else
        write_image_text(wanted.sampled, wanted.how, out);
}

} // namespace op
