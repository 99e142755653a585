// The instructions of a function, or of a real function that holds a copy of an inlined one.
#include "libpp/annotate/function_assembly.h"
#include "libpp/browse/code_pages.h"
#include "libpp/browse/cost_columns.h"
#include "libutil++/base/error.h"

namespace op::browse {
namespace {

/// The symbol of the real function that a site lies in.
u32 holder_of(const snapshot& all, u32 site_number)
{
    return all.function_symbols[all.sampled.sites[site_number].frames.back().function];
}

/// Throws with the cause and the cure.
std::vector<instruction> instructions_of(const function& code, const binary& holder)
{
    if (const std::optional<std::string> why = why_no_code(code, holder))
        fail("{}", *why);
    if (!code.found)
        fail("{}", holder.opened->why_unnamed.empty() ? "they are in no code" : holder.opened->why_unnamed);
    return code.source->disassemble(*code.found, "");
}

/// The number of the instruction that holds an address, or no_index. A caller's site lies within its call.
u32 instruction_at(const std::vector<instruction>& instructions, link_address address)
{
    const auto after = std::ranges::upper_bound(instructions, address, {}, &instruction::address);
    if (after == instructions.begin())
        return no_index;
    const instruction& before = *(after - 1);
    const bool holds_it = address - before.address < before.bytes.size();
    return holds_it ? static_cast<u32>(&before - instructions.data()) : no_index;
}

/// For JIT code, `function::start` leaves out the generation that the symbol's addresses include.
link_address address_in(const function& listed, const profile& sampled, const site& place)
{
    const function& holder = sampled.functions[place.frames.back().function];
    return listed.found->start + (place.address - holder.found->start);
}

/// The line of `code` among an address's levels of inlining.
source_line own_line_in(const std::vector<source_frame>& levels, const function& code)
{
    const auto is_own = [&](const source_frame& level) {
        return code.inlined_into == no_index ? &level == &levels.back() : level.function == code.system_name;
    };
    const auto own = std::ranges::find_if(levels, is_own);
    return own == levels.end() ? source_line() : own->where;
}

/// The row that stands above the instructions of one source line.
page_row line_heading(const source_frame& level, u32 binary_number, source_finder& finder,
                      size_t column_count)
{
    const source_line& where = level.where;
    page_row row{.cells = strings(column_count), .text = line_zero_text, .look = style::faint};
    if (where.line == 0)
        return row;
    row.text = printable(strf("{}:{}", base_name(where.file), where.line));
    const source_file* file = finder.find(sampled_source_of(binary_number, level)).file;
    if (file && where.line <= file->lines.size())
        row.text += "  " + shown_code(trim(file->lines[where.line - 1]));
    return row;
}

/// The hottest row of the wanted line, or that line's first, or else the hottest of all.
size_t row_to_open_at(const page& made, const source_line& wanted)
{
    const auto is_wanted = [&](size_t row) { return wanted.line != 0 && made.rows[row].line == wanted; };
    if (const auto hot = std::ranges::find_if(made.hot_rows, is_wanted); hot != made.hot_rows.end())
        return *hot;
    for (size_t row = 0; row < made.rows.size(); ++row)
        if (is_wanted(row))
            return row;
    return made.hot_rows.empty() ? 0 : made.hot_rows.front();
}

} // namespace

page assembly_page(const page_request& request, u32 symbol)
{
    const snapshot& all = request.all;
    const profile& sampled = all.sampled;
    page made{
        .title = "Assembly of " + all.name_of(symbol),
        .hints = {"Tab next hot line", "s source", "c callers", "/ search", "Esc back", "< > sideways"}};
    const std::map<u32, u64> own_sites = sites_to_show(request, symbol);
    std::map<std::string, u64> holder_values;
    for (const auto& [site_number, value] : own_sites)
        holder_values[all.symbols[holder_of(all, site_number)].id] += value;
    if (holder_values.empty()) // it is known only from OProfile's arcs
        holder_values[all.symbols[symbol].id] = 0;
    choose_part(made, holder_values, request.about.part);
    const u32 holder = all.find_symbol(made.part);
    const function& listed = all.function_of(holder);
    if (holder != symbol)
        made.title += " in " + all.name_of(holder);

    std::vector<instruction> instructions;
    try {
        instructions = instructions_of(listed, all.binary_of(holder));
    } catch (const error& failure) {
        made.notes = {printable(
            strf("{}: these samples have no assembly: {}", all.binary_of(holder).name, failure.what()))};
        made.hints = {"s source", "c callers", "Esc back"};
        return made;
    }

    site_owners owners(sampled.sites.size());
    for (u32 number = 0; number < sampled.sites.size(); ++number)
        if (holder_of(all, number) == holder)
            owners[number] = {
                instruction_at(instructions, address_in(listed, sampled, sampled.sites[number]))};
    const std::vector<cost> costs = request.chosen.add_up(owners, instructions.size());
    std::map<u32, u64> own_values;
    for (const auto& [site_number, value] : own_sites)
        if (!owners[site_number].empty())
            own_values[owners[site_number][0]] += value;

    const cost_columns figures(all, request.chosen, costs);
    made.columns = figures.titles();
    made.columns.push_back({.title = "address", .is_right_aligned = true, .is_optional = true});
    made.text_title = "instruction";
    source_finder finder(sampled, request.wanted.sources);
    source_line last_line;
    std::map<size_t, u64> own_rows;
    for (u32 number = 0; number < instructions.size(); ++number) {
        const instruction& code = instructions[number];
        const std::vector<source_frame> levels =
            listed.source->source_at(code.address, /*with_inlines=*/true);
        if (!levels.empty() && levels[0].where != last_line) {
            last_line = levels[0].where;
            made.rows.push_back(line_heading(levels[0], listed.binary, finder, made.columns.size()));
        }
        if (own_values.contains(number))
            own_rows[made.rows.size()] = own_values[number];

        page_row& row = made.rows.emplace_back(figures.row_for(costs[number]));
        row.id = strf("{:x}", listed.start.value + (code.address - listed.found->start));
        row.cells.push_back(row.id);
        row.text = "  " + shown_code(code.text, /*tab_width=*/8);
        row.look = row.figures == style::hot ? style::hot : style::plain;
        row.symbol = symbol;
        row.line = own_line_in(levels, all.function_of(symbol));
        if (row.line.line != 0)
            row.detail = printable(strf("{}:{}", row.line.file, row.line.line));
    }
    made.notes = notes_on_sources(finder);
    made.hot_rows = hottest_first(own_rows);
    made.first_row = row_to_open_at(made, request.about.line);
    return made;
}

} // namespace op::browse
