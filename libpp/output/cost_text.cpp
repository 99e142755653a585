#include "libpp/output/cost_comparison.h"
#include "libpp/output/fitting.h"
#include "libpp/output/renamed_functions.h"
#include "libpp/output/text.h"
#include "libutil++/base/text_width.h"
#include "libutil++/os/process.h"

#include <cmath>

namespace op {
namespace {

/// The table of one event's costs.
class cost_table {
public:
    cost_table(const profile& sampled, const comparison& compared, const layout& how, size_t event_number)
        : compared_(compared), rows_(compared.rows), how_(how), event_(event_number),
          counted_(sampled.events[event_].summary), total_(compared.total_costs[event_]),
          has_headings_(sampled.is_grouped() && how.symbols),
          has_outlier_(total_.judged_difference != total_.difference())
    {
        constexpr size_t width_with_room_for_images = 110;
        with_image_ = how.symbols && (how.width == 0 || how.width >= width_with_room_for_images);
        choose_unit();
        for (const difference_row& row : compared.rows)
            if (with_image_)
                with_app_ = with_app_ || app_of(row) != app_of(compared.rows[0]);
        if (how.header)
            add_titles(sampled);
        add_line(total_, total_name);
        add_rows();
    }

    void write(output& out) const
    {
        std::vector<size_t> widths(lines_[0].cells.size() - 1);
        for (const table_line& line : lines_)
            for (size_t column = 0; column < widths.size(); ++column)
                widths[column] = std::max(widths[column], columns_of(line.cells[column]));
        const size_t figure_count = has_outlier_ ? 6 : 5;
        for (const table_line& line : lines_) {
            std::string start;
            for (size_t column = 0; column < widths.size(); ++column)
                start += column < figure_count ? strf("{:>{}}  ", line.cells[column], widths[column])
                                               : strf("{:<{}}  ", line.cells[column], widths[column]);
            if (has_headings_ && line.function_row)
                start += "  ";
            out.print("{}{}\n", start, fitted_name(line, start));
        }
    }

private:
    struct table_line {
        strings cells;
        const difference_row* function_row = nullptr;
    };

    /// The last cell, which follows `start`.
    std::string fitted_name(const table_line& line, std::string_view start) const
    {
        const std::string& name = line.cells.back();
        const size_t room = room_after(start, how_);
        const difference_row* row = line.function_row;
        if (!row || columns_of(name) <= room)
            return with_end_cut(name, room);
        return with_start_cut(origin_name_of(*row->owner, row->symbol->function, demangling::short_names),
                              room);
    }

    void choose_unit()
    {
        const double largest = std::max(total_.before, total_.after);
        if (counted_.unit != value_unit::nanoseconds) {
            unit_ = counted_.unit == value_unit::bytes ? "bytes" : "";
            return;
        }
        const bool in_seconds = largest >= 1000.0 * second;
        unit_ = in_seconds ? "s" : "ms";
        value_of_unit_ = static_cast<double>(in_seconds ? second : millisecond);
        decimals_ = largest < 100.0 * millisecond ? 3 : 1;
    }

    void add_titles(const profile& sampled)
    {
        const auto with_unit = [&](const char* title) {
            return std::string(trim(strf("{} {}", title, unit_)));
        };
        strings titles{with_unit("before"), with_unit("after"), with_unit("diff"), "diff %"};
        if (has_outlier_)
            titles.emplace_back("without outlier");
        titles.insert(titles.end(), {with_unit("noise"), "verdict"});
        if (how_.show_address)
            titles.emplace_back("vma");
        if (how_.debug_info)
            titles.emplace_back("linenr info");
        if (with_image_)
            titles.emplace_back("image name");
        if (with_app_)
            titles.emplace_back("app name");
        titles.push_back(how_.symbols ? "symbol name" : join(sampled.group_keys, ","));
        lines_.push_back({std::move(titles)});
    }

    void add_rows()
    {
        order_by_change(rows_, compared_.groups, event_, how_);
        std::optional<size_t> heading;
        for (const difference_row& row : rows_) {
            const cost_change& change = row.costs[event_];
            if (change.before == 0 && change.after == 0)
                continue;
            const difference_row& group = compared_.groups[row.heading];
            if (has_headings_ && row.heading != heading)
                add_line(group.costs[event_], group.owner->group_title(group.group));
            heading = row.heading;
            if (row.symbol)
                add_line(change, row.symbol_name(), &row);
            else
                add_line(change, join(row.owner->group_names(row.group), ","));
        }
    }

    std::string app_of(const difference_row& row) const
    {
        return shown_name(row.owner->apps[row.symbol->app], how_);
    }

    strings places_of(const difference_row& row) const
    {
        const function& subject = row.owner->functions[row.symbol->function];
        strings places;
        if (how_.show_address)
            places.push_back(format_address(subject.start.value));
        if (how_.debug_info)
            places.push_back(shown_location(subject.declared, how_));
        if (with_image_)
            places.push_back(shown_name(row.owner->binaries[subject.binary].path, how_));
        if (with_app_)
            places.push_back(app_of(row));
        return places;
    }

    void add_line(const cost_change& change, std::string name, const difference_row* row = nullptr)
    {
        strings places = row ? places_of(*row) : strings();
        strings cells{figure(change.before), figure(change.after), signed_figure(change.difference()),
                      percent_change(change)};
        if (has_outlier_)
            cells.push_back(signed_figure(change.judged_difference));
        cells.insert(cells.end(), {figure(change.noise), verdict_on(change, counted_)});
        places.resize(size_t{how_.show_address} + size_t{how_.debug_info} + size_t{with_image_} +
                          size_t{with_app_},
                      "-");
        cells.insert(cells.end(), places.begin(), places.end());
        cells.push_back(std::move(name));
        lines_.push_back({std::move(cells), row});
    }

    std::string figure(double value) const { return strf("{:.{}f}", value / value_of_unit_, decimals_); }

    std::string signed_figure(double value) const
    {
        const std::string digits = figure(std::abs(value));
        if (digits == figure(0))
            return figure(0);
        return (value < 0 ? "-" : "+") + digits;
    }

    static std::string percent_change(const cost_change& change)
    {
        if (change.before == 0)
            return change.after == 0 ? "0.0" : "new";
        return change.after == 0 ? "gone" : strf("{:+.1f}", 100 * change.difference() / change.before);
    }

    const comparison& compared_;
    std::vector<difference_row> rows_; ///< in this event's order
    const layout& how_;
    const size_t event_;
    const event& counted_;
    const cost_change& total_;
    const bool has_headings_;
    const bool has_outlier_;
    bool with_image_ = false;
    bool with_app_ = false;
    const char* unit_ = "";
    double value_of_unit_ = 1;
    int decimals_ = 0;
    std::vector<table_line> lines_;
};

} // namespace

void write_cost_text(const profile& sampled, const comparison& compared, const layout& how, output& out)
{
    if (how.header)
        for (const std::string& line : compared.cost_notes)
            write_wrapped(line, how, out);
    for (size_t number = 0; number < sampled.events.size(); ++number) {
        if (number != 0)
            out.write("\n");
        if (how.header)
            out.print("Cost in {}:\n", printable(sampled.events[number].summary.name));
        cost_table(sampled, compared, how, number).write(out);
    }
}

} // namespace op
