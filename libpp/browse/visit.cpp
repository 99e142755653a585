#include "libpp/browse/visit.h"

namespace op::browse {
namespace {

size_t last_top(const page& shown, size_t height)
{
    return shown.rows.size() - std::min(shown.rows.size(), height);
}

size_t moved(size_t from, std::ptrdiff_t distance, size_t most)
{
    const std::ptrdiff_t to = static_cast<std::ptrdiff_t>(from) + distance;
    return std::min(static_cast<size_t>(std::max<std::ptrdiff_t>(to, 0)), most);
}

/// The first row with an id from `row` on, in the given direction; or else in the other one.
size_t nearest_with_id(const page& shown, size_t row, bool looks_up)
{
    for (const bool goes_up : {looks_up, !looks_up})
        for (size_t at = row; at < shown.rows.size(); goes_up ? --at : ++at)
            if (!shown.rows[at].id.empty())
                return at;
    return row;
}

} // namespace

void visit::settle(const page& shown, size_t height)
{
    if (shown.rows.empty())
        return;
    if (!shown.has_cursor)
        return move_by(0, shown, height);
    const size_t last = shown.rows.size() - 1;
    const size_t line_in_window = is_placed ? view.cursor - view.top : height / 2;
    const auto chosen = std::ranges::find(shown.rows, row_id, &page_row::id);
    if (row_id.empty())
        view.cursor = std::min(shown.first_row, last);
    else if (chosen != shown.rows.end())
        view.cursor = static_cast<size_t>(chosen - shown.rows.begin());
    view.cursor = nearest_with_id(shown, std::min(view.cursor, last), false);
    view.top =
        view.cursor < height && !about.is_code() ? 0 : view.cursor - std::min(view.cursor, line_in_window);
    keep_in_view(shown, height);
    is_placed = true;
    if (about.is_code()) { // updates must not take the code away from under its reader
        about.part = shown.part;
        row_id = shown.rows[view.cursor].id;
    }
}

void visit::move_by(std::ptrdiff_t rows, const page& shown, size_t height)
{
    if (shown.rows.empty())
        return;
    if (!shown.has_cursor) {
        view.cursor = view.top = moved(view.top, rows, last_top(shown, height));
        return;
    }
    view.cursor = nearest_with_id(shown, moved(view.cursor, rows, shown.rows.size() - 1), rows < 0);
    row_id = shown.rows[view.cursor].id;
    keep_in_view(shown, height);
}

void visit::scroll_by(std::ptrdiff_t rows, const page& shown, size_t height)
{
    if (shown.has_cursor)
        view.top = moved(view.top, rows, last_top(shown, height));
    move_by(rows, shown, height);
}

void visit::jump_to(size_t row, const page& shown, size_t height)
{
    if (row < view.top || row >= view.top + height)
        view.top = std::min(row - std::min(row, height / 2), last_top(shown, height));
    view.cursor = row;
    if (shown.has_cursor)
        move_by(0, shown, height);
}

bool visit::jump_to_match(size_t start, bool goes_back, const page& shown, size_t height)
{
    const search_pattern pattern(search);
    const size_t count = shown.rows.size();
    for (size_t step = 0; step < count; ++step) {
        const size_t at = (goes_back ? start + count - step : start + step) % count;
        const page_row& row = shown.rows[at];
        const bool is_its_line_or_address = about.is_code() && trim(search) == row.id;
        if (shown.is_filtered || pattern.matches(row.text) || is_its_line_or_address) {
            jump_to(at, shown, height);
            return true;
        }
    }
    return false;
}

void visit::forget_row()
{
    row_id.clear();
    is_placed = false;
}

void visit::keep_in_view(const page& shown, size_t height)
{
    // A heading just above the cursor's row belongs to it.
    const bool has_heading = view.cursor != 0 && shown.rows[view.cursor - 1].id.empty() && height > 1;
    view.top = std::min({view.top, view.cursor - (has_heading ? 1 : 0), last_top(shown, height)});
    if (view.cursor >= view.top + height)
        view.top = view.cursor + 1 - height;
}

} // namespace op::browse
