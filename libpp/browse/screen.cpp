#include "libpp/browse/screen.h"

#include "libpp/browse/row_setter.h"
#include "libutil++/base/text_width.h"

namespace op::browse {
namespace {

/// The lines around the rows that a window has room for. A low one loses the least useful first.
struct line_budget {
    line_budget(const page& shown, window_size size)
    {
        size_t left = size.height;
        const auto take_if_above = [&](size_t least) {
            const bool fits = left > least;
            left -= fits ? 1 : 0;
            return fits;
        };
        has_hints = take_if_above(1);
        has_status = take_if_above(1);
        has_title = take_if_above(1);
        has_heading = take_if_above(2);
        has_column_titles = !shown.columns.empty() && take_if_above(2);
        for (const std::string& note : shown.notes)
            for (std::string& line : wrapped_lines(note, size.width))
                notes.push_back(std::move(line));
        const size_t kept_for_rows = std::min(shown.rows.size(), (left + 1) / 2);
        notes.resize(std::min(notes.size(), left - kept_for_rows));
        rows = left - notes.size();
    }

    bool has_hints;
    bool has_status;
    bool has_title;
    bool has_heading;
    bool has_column_titles;
    strings notes;
    size_t rows;
};

/// The text at the right is left out where it would take over two thirds of the line.
screen_line line_with_aside(const std::string& text, const std::string& aside, size_t width, style look)
{
    constexpr size_t gap = 2;
    const size_t aside_width = columns_of(aside);
    if (aside.empty() || aside_width + gap > width * 2 / 3)
        return {{{0, with_end_cut(text, width), look}}};
    return {{{0, with_end_cut(text, width - aside_width - gap), look}, {width - aside_width, aside}}};
}

screen_line line_of_hints(strings hints, size_t width)
{
    constexpr size_t always_shown = 2;
    while (hints.size() > always_shown && join(hints, "  ").size() > width)
        hints.erase(hints.end() - always_shown - 1);
    return {{{0, join(hints, "  ").substr(0, width)}}, true};
}

screen_line line_of_column_titles(const page& shown, const row_setter& setter)
{
    page_row titles{.text = shown.text_title};
    for (const column& one : shown.columns)
        titles.cells.push_back(one.title);
    screen_line line = setter.line_for(titles, 0, false);
    for (text_run& run : line.runs)
        run.look = style::column_titles;
    return line;
}

} // namespace

size_t rows_that_fit(const page& shown, window_size size)
{
    return std::max<size_t>(line_budget(shown, size).rows, 1);
}

screen lay_out(const page& shown, const page_frame& frame, const viewport& view, window_size size)
{
    const line_budget budget(shown, size);
    const row_setter setter(shown, size.width);
    screen laid;
    std::vector<screen_line>& lines = laid.lines;
    if (budget.has_heading) {
        lines.push_back(line_with_aside(frame.heading, frame.heading_aside, size.width, style::plain));
        lines.back().is_bar = true;
    }
    if (budget.has_title)
        lines.push_back(line_with_aside(shown.title, shown.aside, size.width, style::strong));
    for (const std::string& note : budget.notes)
        lines.push_back({{{0, with_end_cut(note, size.width), style::warning}}});
    if (budget.has_column_titles)
        lines.push_back(line_of_column_titles(shown, setter));

    laid.cursor_line = size.height - 1;
    for (size_t row = view.top; row < view.top + budget.rows; ++row) {
        const bool is_selected = shown.has_cursor && row == view.cursor && row < shown.rows.size();
        if (is_selected) {
            laid.cursor_line = lines.size();
            laid.cursor_column = setter.mark_column();
        }
        lines.push_back(row < shown.rows.size() ? setter.line_for(shown.rows[row], view.shift, is_selected)
                                                : screen_line());
    }

    if (budget.has_status && frame.is_prompt) {
        const std::string typed = with_start_cut(frame.status, size.width - 1);
        laid.cursor_line = lines.size();
        laid.cursor_column = columns_of(typed);
        laid.shows_cursor = true;
        lines.push_back({{{0, typed}}});
    } else if (budget.has_status) {
        lines.push_back(line_with_aside(frame.status, frame.status_aside, size.width, style::plain));
    }
    if (budget.has_hints)
        lines.push_back(line_of_hints(frame.hints, size.width));
    laid.cursor_column = std::min(laid.cursor_column, size.width - 1);
    return laid;
}

} // namespace op::browse
