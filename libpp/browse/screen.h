#pragma once

#include "libpp/browse/page.h"

namespace op::browse {

struct window_size {
    size_t width = 80;
    size_t height = 24;

    bool operator==(const window_size&) const = default;
};

/// A run of printable() text in one style. It reaches no further than the next one's column.
struct text_run {
    size_t column;
    std::string text;
    style look = style::plain;
};

struct screen_line {
    std::vector<text_run> runs; ///< from left to right
    bool is_bar = false;        ///< the whole line is in reverse video
};

/// What the terminal is to show.
struct screen {
    std::vector<screen_line> lines;
    size_t cursor_line = 0;
    size_t cursor_column = 0;
    bool shows_cursor = false;
};

/// The text around a page.
struct page_frame {
    std::string heading;
    std::string heading_aside;
    std::string status;
    std::string status_aside;
    bool is_prompt = false; ///< the status line is being typed in
    strings hints;          ///< those that do not fit are left out, but for the last two
};

/// Which part of a page is in view.
struct viewport {
    size_t top = 0;
    size_t cursor = 0;
    size_t shift = 0; ///< how many characters of the rows' text are scrolled out at the left
};

/// How many of a page's rows fit. At least 1.
size_t rows_that_fit(const page& shown, window_size size);

/// It has exactly the window's height, and no text passes its width.
screen lay_out(const page& shown, const page_frame& frame, const viewport& view, window_size size);

} // namespace op::browse
