#include "libpp/output/call_graph.h"
#include "libpp/output/folded_name.h"
#include "libpp/output/writers.h"
#include "libpp/profile/events.h"
#include "libutil++/base/error.h"

namespace op {

void write_folded(const profile& p, output& out)
{
    if (has_several_events(p))
        fail("the folded format holds one event, and there are several; choose one with {}",
             terms_for_one_event(p));
    const auto figure = weighs_unequally(p.event_of(p.classes[0])) ? &tally::weight : &tally::count;
    // Stacks that read alike are one line, so they are interned again by name.
    interner<std::string> names;
    const auto name_number = [&](const std::string& name) { return names.add(folded_name(name)); };
    std::vector<u32> labels;
    for (u32 function = 0; function < p.functions.size(); ++function)
        labels.push_back(name_number(p.frame_name(function)));
    const function_stacks stacks(p, labels);
    const prefix_tree& by_name = stacks.tree;

    count_table lines;
    std::map<std::pair<u32, u32>, u32> processes;
    for (const stack_row& row : p.stack_rows) {
        const auto [process, fresh] = processes.try_emplace({row.context, row.app});
        if (fresh)
            process->second = name_number(p.process_name(row));
        lines.add(process->second, stacks.nodes[row.node], row.amount);
    }
    std::vector<u32> path;
    std::string line;
    for (const auto& entry : lines.entries()) {
        for (auto node = static_cast<u32>(entry.place); node != 0; node = by_name[node].parent)
            path.push_back(by_name[node].label);
        line = names[entry.context];
        for (; !path.empty(); path.pop_back())
            line.append(1, ';').append(names[path.back()]);
        out.write(line.append(1, ' ').append(std::to_string(entry.amount.*figure)).append(1, '\n'));
    }
}

} // namespace op
