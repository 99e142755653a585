#pragma once

#include "libpp/browse/screen.h"
#include "libpp/browse/search.h"

namespace op::browse {

/// A step of the user's way, with all that going back to it restores. The methods take the page that was
/// made for it, and how many rows the window has room for.
struct visit {
    topic about;
    label_filter labels;
    std::string search; ///< as typed
    viewport view;
    /// The row that the user chose, even while no page has it. Empty before the first move, so that the
    /// cursor of a live list stays at its top.
    std::string row_id;
    bool is_placed = false; ///< the view has been set for some page

    /// Finds the cursor's row on a page that was made anew, and keeps it on its line of the window.
    void settle(const page& shown, size_t height);
    /// Goes to the nearest row that the cursor can stand on. A page without a cursor scrolls.
    void move_by(std::ptrdiff_t rows, const page& shown, size_t height);
    void scroll_by(std::ptrdiff_t rows, const page& shown, size_t height);
    /// Puts a row that is out of view in the window's middle.
    void jump_to(size_t row, const page& shown, size_t height);
    /// Jumps to the first match from `start` on, or back from it, and goes round the ends. False if there is
    /// none.
    bool jump_to_match(size_t start, bool goes_back, const page& shown, size_t height);
    /// Makes the next settle() start at the page's first row.
    void forget_row();

private:
    void keep_in_view(const page& shown, size_t height);
};

} // namespace op::browse
