#include "libpp/browse/row_setter.h"

#include "libutil++/base/text_width.h"

namespace op::browse {
namespace {

std::string_view without_first_characters(std::string_view text, size_t count)
{
    const auto continues_character = [](char byte) { return (static_cast<u8>(byte) & 0xc0) == 0x80; };
    for (; count != 0 && !text.empty(); --count)
        do
            text.remove_prefix(1);
        while (!text.empty() && continues_character(text[0]));
    return text;
}

} // namespace

row_setter::row_setter(const page& shown, size_t width) : columns_(shown.columns), width_(width)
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

size_t row_setter::mark_column() const
{
    size_t sum = 0;
    for (const size_t one : widths_)
        sum += one == 0 ? 0 : one + 1;
    return sum;
}

screen_line row_setter::line_for(const page_row& row, size_t shift, bool is_selected) const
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

void row_setter::add(screen_line& line, size_t start, std::string_view text, style look) const
{
    if (start < width_ && !text.empty())
        line.runs.push_back({start, with_end_cut(text, width_ - start), look});
}

} // namespace op::browse
