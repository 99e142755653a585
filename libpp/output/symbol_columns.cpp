#include "libpp/output/symbol_columns.h"

#include "libpp/output/fitting.h"
#include "libpp/output/header.h"
#include "libutil++/base/text_width.h"

namespace op {
namespace {

constexpr size_t address_width = 9;
constexpr size_t count_width = 9;
constexpr size_t usual_percent_width = 9;
constexpr size_t running_count_width = 14;
constexpr size_t running_percent_width = 11;
constexpr size_t difference_width = 10;
constexpr size_t location_width = 28;
constexpr size_t name_width = 25;
constexpr size_t narrowest_name_column = 7;
constexpr size_t label_gap = 2;
constexpr size_t widest_label = 64; // a container's id

/// Text that is too long is kept whole, and followed by one space.
void add_cell(std::string& line, std::string_view text, size_t width)
{
    const size_t padding = width > text.size() ? width - text.size() : 1;
    line.append(text).append(padding, ' ');
}

} // namespace

symbol_columns::symbol_columns(const profile& sampled, const layout& how, const std::vector<symbol_row>& rows)
    : sampled_(sampled), how_(how), style_(sampled), percent_width_(usual_percent_width),
      indent_(sampled.is_grouped() ? "  " : ""), location_{"linenr info", location_width, 0, how.debug_info},
      image_{"image name", name_width}, app_{"app name", name_width}
{
    class_labels(sampled); // throws if the classes differ in more than one way
    for (size_t klass = 0; klass < sampled.classes.size(); ++klass) {
        const size_t longest = std::max(style_.title(klass).size(), style_.value_width(klass));
        figure_widths_.push_back(std::max(count_width, longest + label_gap));
    }
    for (const std::string& key : sampled.group_keys)
        label_widths_.push_back(key.size() + label_gap);
    add_name_columns_for(sampled, rows);
    fit_to_terminal();
}

void symbol_columns::compare_with(const profile& baseline)
{
    class_labels(baseline);
    add_name_columns_for(baseline, baseline.rows);
    with_difference_ = true;
    fit_to_terminal();
}

void symbol_columns::add_name_columns_for(const profile& owner, const std::vector<symbol_row>& rows)
{
    for (const symbol_row& row : rows) {
        const function& subject = owner.functions[row.function];
        image_.is_shown = image_.is_shown || !owner.is_own_image(row.app, subject.binary);
        app_.is_shown = app_.is_shown || row.app != rows[0].app;
        if (how_.width == 0)
            continue;
        location_.longest = std::max(location_.longest, shown_location(subject.declared, how_).size());
        image_.longest =
            std::max(image_.longest, shown_name(owner.binaries[subject.binary].path, how_).size());
        app_.longest = std::max(app_.longest, shown_name(owner.apps[row.app], how_).size());
    }
    for (u32 group = 0; group < owner.groups.size(); ++group) {
        const strings names = owner.group_names(group);
        for (size_t key = 0; key < names.size(); ++key)
            label_widths_[key] =
                std::max(label_widths_[key], std::min(names[key].size(), widest_label) + label_gap);
    }
}

/// Leaves one blank between them.
void symbol_columns::narrow_figures()
{
    percent_width_ = usual_percent_width - 1;
    for (size_t klass = 0; klass < figure_widths_.size(); ++klass)
        figure_widths_[klass] = 1 + std::max({style_.title(klass).size(), std::string_view("total").size(),
                                              style_.text(klass, sampled_.totals[klass]).size()});
}

/// The last column gets at least twice the room of any other, since it says most.
void symbol_columns::fit_to_terminal()
{
    if (how_.width == 0)
        return;
    constexpr size_t ample_room = 46, room_for_one_name = 24, room_for_location_and_name = 56;
    if (room_after(titles_of_figures(), how_) < ample_room && !with_difference_)
        narrow_figures();
    const size_t room = room_after(titles_of_figures(), how_);
    // A column that was asked for is worth more than two that cannot be read.
    if (room < (location_.is_shown ? room_for_location_and_name : room_for_one_name))
        image_.is_shown = app_.is_shown = false;
    const auto columns = {&location_, &image_, &app_};
    const auto shown = static_cast<size_t>(std::ranges::count_if(columns, &name_column::is_shown));
    for (name_column* column : columns) {
        const size_t needed = std::max(column->longest, std::string_view(column->title).size()) + label_gap;
        column->width = std::max(std::min(needed, room / (shown + 2)), narrowest_name_column);
    }
    for (size_t& width : label_widths_)
        width = std::max(std::min(width, room / label_widths_.size()), narrowest_name_column);
}

void symbol_columns::add_name_cell(std::string& line, const name_column& column, std::string_view text) const
{
    if (!column.is_shown)
        return;
    if (how_.width == 0)
        return add_cell(line, text, column.width);
    // A line's number and a path's base name stand last, and what tells libraries apart first.
    const bool keeps_end = text != column.title && (&column == &location_ || how_.long_names);
    const size_t room = column.width - 1;
    line += strf("{:<{}}", keeps_end ? with_start_cut(text, room) : with_end_cut(text, room), column.width);
}

std::string symbol_columns::titles_of_figures() const
{
    std::string titles = how_.symbols ? indent_ : "";
    if (how_.show_address)
        add_cell(titles, "vma", address_width);
    add_figure_titles(titles);
    return titles;
}

void symbol_columns::write_header(output& out) const
{
    if (!how_.header)
        return;
    for (const std::string& line : header_lines(sampled_))
        write_wrapped(line, how_, out);
    std::string titles = titles_of_figures();
    if (!how_.symbols) {
        add_label_cells(titles, sampled_.group_keys);
        out.print("{}\n", titles);
        return;
    }
    for (const name_column* column : {&location_, &image_, &app_})
        add_name_cell(titles, *column, column->title);
    out.print("{}symbol name\n", titles);
}

void symbol_columns::add_label_cells(std::string& line, const strings& texts) const
{
    // strf() pads to a width on the screen, and add_cell() to a number of bytes, as OProfile does.
    for (size_t key = 0; key + 1 < texts.size(); ++key) {
        const size_t room = label_widths_[key] - 1;
        line += strf("{:<{}} ", how_.width == 0 ? texts[key] : with_end_cut(texts[key], room), room);
    }
    line += with_end_cut(texts.back(), room_after(line, how_));
}

void symbol_columns::add_figure_titles(std::string& line) const
{
    for (size_t klass = 0; klass < sampled_.classes.size(); ++klass) {
        add_cell(line, style_.title(klass), figure_widths_[klass]);
        if (how_.accumulated)
            add_cell(line, strf("cum. {}", style_.unit(klass)), running_count_width);
        add_cell(line, "%", percent_width_);
        if (how_.accumulated)
            add_cell(line, "cum. %", running_percent_width);
        if (with_difference_)
            add_cell(line, "diff %", difference_width);
        if (how_.inclusive) {
            add_cell(line, "total", figure_widths_[klass]);
            add_cell(line, "total %", percent_width_);
        }
    }
}

void symbol_columns::add_figures(std::string& line, const figures& numbers) const
{
    for (size_t klass = 0; klass < numbers.counts.size(); ++klass) {
        const auto share_of = [&](const tally& part) {
            return format_percent(percent_of(part, numbers.whole[klass]));
        };
        const tally& own = numbers.counts[klass];
        const tally& running = numbers.running ? (*numbers.running)[klass] : own;
        add_cell(line, style_.text(klass, own), figure_widths_[klass]);
        if (how_.accumulated)
            add_cell(line, style_.text(klass, running), running_count_width);
        add_cell(line, share_of(own), percent_width_);
        if (how_.accumulated)
            add_cell(line, share_of(running), running_percent_width);
        if (with_difference_)
            add_cell(line, numbers.differences[klass], difference_width);
        if (how_.inclusive && numbers.inclusive) {
            const tally& total = (*numbers.inclusive)[klass];
            add_cell(line, style_.text(klass, total), figure_widths_[klass]);
            add_cell(line, share_of(total), percent_width_);
        } else if (how_.inclusive) {
            add_cell(line, "", figure_widths_[klass] + percent_width_);
        }
    }
}

std::string symbol_columns::group_line(const profile& owner, u32 group, const figures& numbers) const
{
    std::string line;
    if (how_.show_address)
        add_cell(line, "", address_width);
    add_figures(line, numbers);
    if (how_.symbols)
        line += with_end_cut(owner.group_title(group), room_after(line, how_));
    else
        add_label_cells(line, owner.group_names(group));
    return line;
}

std::string symbol_columns::symbol_line(const profile& owner, const symbol_row& row, const figures& numbers,
                                        size_t reserved) const
{
    const function& subject = owner.functions[row.function];
    std::string line = indent_;
    if (how_.show_address)
        add_cell(line, format_address(subject.start.value), address_width);
    add_figures(line, numbers);
    if (location_.is_shown) {
        const std::string location = shown_location(subject.declared, how_);
        const bool is_cut_remark =
            how_.width != 0 && subject.declared.line == 0 && location.size() >= location_.width;
        add_name_cell(line, location_, is_cut_remark ? "-" : location);
    }
    add_name_cell(line, image_, shown_name(owner.binary_of(row.function).path, how_));
    add_name_cell(line, app_, shown_name(owner.apps[row.app], how_));
    return line +
           fitted_function_name(owner, row.function, room_after(line, how_, reserved), numbers.paired_name);
}

std::string symbol_columns::address_line(const site& place, const figures& numbers) const
{
    std::string line;
    add_cell(line, format_address(sampled_.shown_address(place)), address_width);
    add_figures(line, numbers);
    if (how_.debug_info)
        line += with_start_cut(shown_location(place.frames[0].where, how_),
                               room_after(line, how_, indent_.size() + 2));
    return strf("{}  {}", indent_, trim(line));
}

} // namespace op
