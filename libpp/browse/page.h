#pragma once

#include "libpp/browse/chosen_samples.h"

namespace op::browse {

enum class page_kind : u8 {
    images,
    symbols,
    calls,
    source,
    assembly,
    label_keys,
    label_values,
    whole_name,
    warnings,
    help
};

/// What a page shows. It holds names and no numbers, so that it keeps its meaning in a later snapshot.
struct topic {
    page_kind kind = page_kind::images;
    /// An image's path, a symbol's id, or label keys with commas between them. Empty for all symbols.
    std::string subject;
    std::string name; ///< of a symbol, for when it has no samples

    // For source and assembly.
    std::string part;   ///< which of the symbol's files, or of the real functions that hold it
    std::string callee; ///< the id of a symbol; the page opens where that is called
    source_line line;   ///< the page opens at this line

    bool is_code() const { return kind == page_kind::source || kind == page_kind::assembly; }
};

/// How a piece of text stands out.
enum class style : u8 { plain, faint, strong, warm, hot, warning, column_titles };

struct column {
    std::string title;
    bool is_right_aligned = false;
    bool is_optional = false; ///< a narrow window does without it
};

/// All of a row's text is printable().
struct page_row {
    strings cells;    ///< one for each column, or none for a row that is only text
    std::string text; ///< it follows the cells, and has the rest of the line
    std::string id;   ///< by which the cursor finds the row again; it skips rows that have none
    style figures = style::plain;
    style look = style::plain; ///< of the text

    std::optional<topic> opens;         ///< where Enter leads
    std::optional<label_filter> labels; ///< or the filter that Enter sets
    u32 symbol = no_index;              ///< the one that the keys for callers, source and assembly mean
    std::string callee;                 ///< for those keys, as in `topic`
    source_line line;                   ///< likewise
    std::string detail;                 ///< for the status line; without it, the symbol's whole name is shown
};

/// One view's contents, whatever the window's height.
struct page {
    std::string title;
    std::string aside; ///< at the right of the title
    strings notes;     ///< what is missing or doubtful here, and the cure
    std::vector<column> columns;
    std::string text_title;
    std::vector<page_row> rows;
    strings hints; ///< its keys, the most useful first

    size_t first_row = 0;         ///< where the cursor starts
    std::vector<size_t> hot_rows; ///< the hottest first
    strings parts;                ///< the values that `topic::part` can have, the hottest first
    std::string part;             ///< the one that is shown
    bool has_cursor = true;       ///< otherwise it is a text, which only scrolls
    bool is_filtered = false;     ///< a search hides its other rows, and does not just move the cursor
};

} // namespace op::browse
