#pragma once

#include "libpp/browse/screen.h"

namespace op::browse {

/// Sets a page's rows in columns. The cursor's mark stands before the text, so that it needs no reverse
/// video.
class row_setter {
public:
    /// The page must outlive this.
    row_setter(const page& shown, size_t width);

    size_t mark_column() const;
    /// `shift` is as in a `viewport`.
    screen_line line_for(const page_row& row, size_t shift, bool is_selected) const;

private:
    void add(screen_line& line, size_t start, std::string_view text, style look) const;

    const std::vector<column>& columns_;
    size_t width_;
    std::vector<size_t> widths_; ///< 0 for a column that is left out
};

} // namespace op::browse
