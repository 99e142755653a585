#pragma once

#include "libpp/output/layout.h"

namespace op {

/// The columns of OProfile's symbol tables.
class symbol_columns {
public:
    /// The image and application columns appear only where `rows` need them.
    symbol_columns(const profile& p, const layout& how, const std::vector<symbol_row>& rows);

    bool with_difference = false;

    /// Adds the columns that another table needs.
    void widen_for(const symbol_columns& other)
    {
        with_image_ = with_image_ || other.with_image_;
        with_app_ = with_app_ || other.with_app_;
    }
    /// The header's lines and the column titles, if they are wanted.
    void write_header(output& out) const;

    struct figures {
        const tallies& counts;
        const tallies& whole;
        const tallies* running = nullptr;
        const tallies* inclusive = nullptr;
        strings differences;
    };
    /// `names` is the profile that the app and function numbers belong to.
    std::string row(const profile& names, u32 app, u32 function, const figures& f) const;
    std::string address_row(const site& s, const figures& f) const;

private:
    void add_figures(std::string& line, const figures& f) const;

    const profile& profile_;
    const layout& how_;
    bool with_image_ = false, with_app_ = false;
};

} // namespace op
