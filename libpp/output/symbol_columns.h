#pragma once

#include "libpp/output/figures.h"
#include "libpp/output/layout.h"
#include "libutil++/os/output.h"

namespace op {

/// Lays out the lines of a text table of symbols, in the columns that the layout asks for. With --by, each
/// group has a line too: alone, with a column for each key, or as a heading above its indented symbols.
class symbol_columns {
public:
    /// The numbers on one line. Each has an entry for each class.
    struct figures {
        const tallies& counts;
        const tallies& whole;               ///< what the percentages are shares of
        const tallies* running = nullptr;   ///< for --accumulated; if null, `counts` stands in
        const tallies* inclusive = nullptr; ///< for --inclusive; if null, those cells are blank
        strings differences;                ///< for a differential profile
        std::string_view paired_name;       ///< likewise, if it is not the function's own
    };

    /// The image and application columns appear only if `rows` need them. Throws if text cannot show the
    /// profile's classes.
    symbol_columns(const profile& sampled, const layout& how, const std::vector<symbol_row>& rows);

    /// Makes this the table of a differential profile, with the columns that the baseline's rows need too.
    void compare_with(const profile& baseline);

    /// The header's lines and the column titles, unless --no-header was given.
    void write_header(output& out) const;
    /// Here and below, `owner` is the profile that the group or row belongs to, which may be the baseline.
    std::string group_line(const profile& owner, u32 group, const figures& numbers) const;
    /// On a terminal, the line leaves `reserved` columns free.
    std::string symbol_line(const profile& owner, const symbol_row& row, const figures& numbers,
                            size_t reserved = 0) const;
    std::string address_line(const site& place, const figures& numbers) const;

private:
    /// A column of locations, images or applications.
    struct name_column {
        const char* title;
        size_t width;       ///< with the gap after it
        size_t longest = 0; ///< of its cells, on a terminal
        bool is_shown = false;
    };

    std::string titles_of_figures() const;
    void narrow_figures();
    void fit_to_terminal();
    void add_name_cell(std::string& line, const name_column& column, std::string_view text) const;
    void add_name_columns_for(const profile& owner, const std::vector<symbol_row>& rows);
    void add_label_cells(std::string& line, const strings& texts) const;
    void add_figure_titles(std::string& line) const;
    void add_figures(std::string& line, const figures& numbers) const;

    const profile& sampled_;
    const layout& how_;
    const figure_style style_;
    std::vector<size_t> figure_widths_; ///< for each class
    size_t percent_width_;
    const std::string indent_;         ///< of symbols, below their group
    std::vector<size_t> label_widths_; ///< for each key of --by
    name_column location_, image_, app_;
    bool with_difference_ = false;
};

} // namespace op
