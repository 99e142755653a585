// The source file of a function, with each line's cost.
#include "libpp/browse/code_pages.h"
#include "libpp/browse/cost_columns.h"
#include "libpp/browse/sampled_lines.h"
#include "libpp/profile/gaps.h"

namespace op::browse {
namespace {

/// What a symbol's samples say of one file.
struct own_lines {
    u32 source = no_index; ///< in `profile::source_files`
    std::map<u32, u64> values;
};

/// By the files' recorded names.
std::map<std::string, own_lines> own_lines_of(const page_request& request, u32 symbol)
{
    const profile& sampled = request.all.sampled;
    std::map<std::string, own_lines> files;
    for (const auto& [site_number, value] : sites_to_show(request, symbol)) {
        for (const site_frame& level : sampled.sites[site_number].frames) {
            if (request.all.function_symbols[level.function] != symbol || level.source == no_index)
                continue;
            own_lines& file = files[sampled.source_files[level.source].shown];
            file.source = level.source;
            file.values[level.where.line] += value;
        }
    }
    return files;
}

/// All lines of the text, then those with samples that it lacks. Line 0 comes last.
std::vector<u32> lines_to_list(const sampled_lines& sampled, size_t line_count)
{
    std::vector<u32> lines;
    for (u32 line = 1; line <= line_count; ++line)
        lines.push_back(line);
    for (u32 number = 0; number < sampled.lines.size(); ++number) {
        const u32 line = sampled.lines[number];
        if ((line == 0 || line > line_count) && sampled.costs[number].total.count != 0)
            lines.push_back(line);
    }
    std::ranges::sort(lines, {}, [](u32 line) { return line - 1; });
    return lines;
}

std::string text_of_line(const source_file* file, u32 line)
{
    if (line == 0)
        return strf("({})", line_zero_text);
    if (!file)
        return "(the file was not found)";
    if (line > file->lines.size())
        return "(past the end of this file)";
    const std::string& text = file->lines[line - 1];
    return shown_code(line == 1 ? without_byte_order_mark(text) : text);
}

std::string why_no_source(const snapshot& all, u32 symbol)
{
    const binary& holder = all.binary_of(symbol);
    if (holder.stands_for_no_stack || all.sampled.is_marker(all.symbols[symbol].function))
        return strf("{} stands for frames that were not recorded, and is no code; ! shows why", holder.name);
    const bool is_plt_stub = all.function_of(symbol).is_stub && holder.kind != image_kind::module;
    return printable(strf("{}: these samples have no source lines: {}", holder.name,
                          is_plt_stub ? why_no_lines_in_plt : holder.opened->why_no_lines));
}

} // namespace

page source_page(const page_request& request, u32 symbol)
{
    const snapshot& all = request.all;
    page made{
        .title = "Source of " + all.name_of(symbol),
        .hints = {"Tab next hot line", "a assembly", "c callers", "/ search", "Esc back", "< > sideways"}};
    const std::map<std::string, own_lines> files = own_lines_of(request, symbol);
    if (files.empty()) {
        made.notes = {why_no_source(all, symbol)};
        made.rows = {{.text = "Show the assembly, which needs no source",
                      .id = "assembly",
                      .opens = topic_of(page_kind::assembly, all, symbol),
                      .symbol = symbol}};
        made.hints = {"a assembly", "c callers", "Esc back"};
        return made;
    }
    std::map<std::string, u64> file_values;
    for (const auto& [name, file] : files)
        for (const auto& [line, value] : file.values)
            file_values[name] += value;
    choose_part(made, file_values, request.about.part.empty() ? request.about.line.file : request.about.part);
    const own_lines& own = files.at(made.part);

    const sampled_source& source = all.sampled.source_files[own.source];
    source_finder finder(all.sampled, request.wanted.sources);
    const source_file* file = finder.find(source).file;
    made.notes = notes_on_sources(finder);
    const sampled_lines sampled = sampled_lines_in(request, source, finder, symbol);
    const cost_columns figures(all, request.chosen, sampled.costs);
    made.columns = figures.titles();
    made.columns.push_back({.title = "line", .is_right_aligned = true});
    made.text_title = printable(shown_name(source.shown, request.wanted.how));

    const std::string path = printable(file ? file->path : source.shown);
    std::map<size_t, u64> own_rows;
    std::optional<size_t> wanted_row;
    for (const u32 line : lines_to_list(sampled, file ? file->lines.size() : 0)) {
        const std::optional<u32> number = sampled.lines.find(line);
        const auto own_value = own.values.find(line);
        const bool is_own = own_value != own.values.end();
        if (is_own)
            own_rows[made.rows.size()] = own_value->second;
        if (request.about.line == source_line{source.shown, line})
            wanted_row = made.rows.size();

        page_row& row = made.rows.emplace_back(figures.row_for(number ? sampled.costs[*number] : cost()));
        row.id = std::to_string(line);
        row.cells.push_back(row.id);
        row.text = text_of_line(file, line);
        row.look = row.figures == style::hot ? style::hot : style::plain;
        row.symbol = number && !is_own ? sampled.symbols[*number] : symbol;
        row.line = {source.shown, line};
        row.detail = strf("{}:{}", path, line);
        row.opens = topic_of(page_kind::assembly, all, row.symbol);
        row.opens->line = row.line;
    }
    made.hot_rows = hottest_first(own_rows);
    made.first_row = wanted_row.value_or(made.hot_rows.empty() ? 0 : made.hot_rows.front());
    return made;
}

} // namespace op::browse
