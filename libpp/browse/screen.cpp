#include "libpp/browse/screen.h"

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

/// The text at the right is left out where it would take over half of the line.
screen_line line_with_aside(const std::string& text, const std::string& aside, size_t width, style look)
{
    constexpr size_t gap = 2;
    const size_t aside_width = columns_of(aside);
    if (aside.empty() || aside_width + gap > width / 2)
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

std::string_view without_first_characters(std::string_view text, size_t count)
{
    const auto continues_character = [](char byte) { return (static_cast<u8>(byte) & 0xc0) == 0x80; };
    for (; count != 0 && !text.empty(); --count)
        do
            text.remove_prefix(1);
        while (!text.empty() && continues_character(text[0]));
    return text;
}

/// Sets rows in columns. The cursor's mark stands before the text, so that it needs no reverse video.
class row_setter {
public:
    row_setter(const page& shown, size_t width) : columns_(shown.columns), width_(width)
    {
        constexpr size_t least_text_width = 24;
        for (const column& one : columns_)
            widths_.push_back(columns_of(one.title));
        for (const page_row& row : shown.rows)
            for (size_t number = 0; number < row.cells.size(); ++number)
                if (row.cells[number].size() > widths_[number]) // a text has no more columns than bytes
                    widths_[number] = std::max(widths_[number], columns_of(row.cells[number]));
        for (size_t& one : widths_)
            one = std::min(one, std::max(width / 3, least_text_width));
        for (size_t number = columns_.size(); number-- != 0;)
            if (columns_[number].is_optional && mark_column() + least_text_width > width)
                widths_[number] = 0;
    }

    size_t mark_column() const
    {
        size_t sum = 0;
        for (const size_t one : widths_)
            sum += one == 0 ? 0 : one + 1;
        return sum;
    }

    screen_line line_for(const page_row& row, size_t shift, bool is_selected) const
    {
        screen_line line{.is_bar = is_selected};
        size_t start = 0;
        for (size_t number = 0; number < row.cells.size(); ++number) {
            if (widths_[number] == 0)
                continue;
            const std::string cell = with_start_cut(row.cells[number], widths_[number]);
            const size_t padding = columns_[number].is_right_aligned ? widths_[number] - columns_of(cell) : 0;
            add(line, start + padding, cell, cell.ends_with('%') ? row.figures : style::plain);
            start += widths_[number] + 1;
        }
        const bool has_room_for_mark = !row.cells.empty() || !row.id.empty();
        if (is_selected)
            add(line, start, ">", style::plain);
        add(line, has_room_for_mark ? start + 2 : start, without_first_characters(row.text, shift), row.look);
        return line;
    }

private:
    void add(screen_line& line, size_t start, std::string_view text, style look) const
    {
        if (start < width_ && !text.empty())
            line.runs.push_back({start, with_end_cut(text, width_ - start), look});
    }

    const std::vector<column>& columns_;
    size_t width_;
    std::vector<size_t> widths_; ///< 0 for a column that is left out
};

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
