#include "libpp/output/symbol_columns.h"

#include "libpp/output/header.h"

namespace op {
namespace {

constexpr size_t address_width = 9;
constexpr size_t count_width = 9;
constexpr size_t percent_width = 9;
constexpr size_t running_count_width = 14;
constexpr size_t running_percent_width = 11;
constexpr size_t difference_width = 10;
constexpr size_t location_width = 28;
constexpr size_t name_width = 25;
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
    : sampled_(sampled), how_(how), style_(sampled), indent_(sampled.is_grouped() ? "  " : "")
{
    class_labels(sampled); // throws if the classes differ in more than one way
    for (size_t klass = 0; klass < sampled.classes.size(); ++klass) {
        const size_t longest = std::max(style_.title(klass).size(), style_.value_width(klass));
        figure_widths_.push_back(std::max(count_width, longest + label_gap));
    }
    for (const std::string& key : sampled.group_keys)
        label_widths_.push_back(key.size() + label_gap);
    add_name_columns_for(sampled, rows);
}

void symbol_columns::compare_with(const profile& baseline)
{
    class_labels(baseline);
    add_name_columns_for(baseline, baseline.rows);
    with_difference_ = true;
}

void symbol_columns::add_name_columns_for(const profile& owner, const std::vector<symbol_row>& rows)
{
    for (const symbol_row& row : rows) {
        with_image_ = with_image_ || !owner.is_own_image(row.app, owner.functions[row.function].binary);
        with_app_ = with_app_ || row.app != rows[0].app;
    }
    for (u32 group = 0; group < owner.groups.size(); ++group) {
        const strings names = owner.group_names(group);
        for (size_t key = 0; key < names.size(); ++key)
            label_widths_[key] =
                std::max(label_widths_[key], std::min(names[key].size(), widest_label) + label_gap);
    }
}

void symbol_columns::write_header(output& out) const
{
    if (!how_.header)
        return;
    for (const std::string& line : header_lines(sampled_))
        out.print("{}\n", line);
    std::string titles = how_.symbols ? indent_ : "";
    if (how_.show_address)
        add_cell(titles, "vma", address_width);
    add_figure_titles(titles);
    if (!how_.symbols) {
        add_label_cells(titles, sampled_.group_keys);
        out.print("{}\n", titles);
        return;
    }
    if (how_.debug_info)
        add_cell(titles, "linenr info", location_width);
    if (with_image_)
        add_cell(titles, "image name", name_width);
    if (with_app_)
        add_cell(titles, "app name", name_width);
    out.print("{}symbol name\n", titles);
}

void symbol_columns::add_label_cells(std::string& line, const strings& texts) const
{
    // strf() pads to a width on the screen, and add_cell() to a number of bytes, as OProfile does.
    for (size_t key = 0; key + 1 < texts.size(); ++key)
        line += strf("{:<{}} ", texts[key], label_widths_[key] - 1);
    line += texts.back();
}

void symbol_columns::add_figure_titles(std::string& line) const
{
    for (size_t klass = 0; klass < sampled_.classes.size(); ++klass) {
        add_cell(line, style_.title(klass), figure_widths_[klass]);
        if (how_.accumulated)
            add_cell(line, strf("cum. {}", style_.unit(klass)), running_count_width);
        add_cell(line, "%", percent_width);
        if (how_.accumulated)
            add_cell(line, "cum. %", running_percent_width);
        if (with_difference_)
            add_cell(line, "diff %", difference_width);
        if (how_.inclusive) {
            add_cell(line, "total", figure_widths_[klass]);
            add_cell(line, "total %", percent_width);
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
        add_cell(line, share_of(own), percent_width);
        if (how_.accumulated)
            add_cell(line, share_of(running), running_percent_width);
        if (with_difference_)
            add_cell(line, numbers.differences[klass], difference_width);
        if (how_.inclusive && numbers.inclusive) {
            const tally& total = (*numbers.inclusive)[klass];
            add_cell(line, style_.text(klass, total), figure_widths_[klass]);
            add_cell(line, share_of(total), percent_width);
        } else if (how_.inclusive) {
            add_cell(line, "", figure_widths_[klass] + percent_width);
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
        line += owner.group_title(group);
    else
        add_label_cells(line, owner.group_names(group));
    return line;
}

std::string symbol_columns::symbol_line(const profile& owner, const symbol_row& row,
                                        const figures& numbers) const
{
    const function& subject = owner.functions[row.function];
    std::string line = indent_;
    if (how_.show_address)
        add_cell(line, format_address(subject.start.value), address_width);
    add_figures(line, numbers);
    if (how_.debug_info)
        add_cell(line, shown_location(subject.declared, how_), location_width);
    if (with_image_)
        add_cell(line, shown_name(owner.binary_of(row.function).path, how_), name_width);
    if (with_app_)
        add_cell(line, shown_name(owner.apps[row.app], how_), name_width);
    line += subject.name;
    if (subject.inlined_into != no_index)
        line += strf(" (inlined in {})", inlined_in(owner, row.function));
    return line;
}

std::string symbol_columns::address_line(const site& place, const figures& numbers) const
{
    std::string line;
    add_cell(line, format_address(sampled_.shown_address(place)), address_width);
    add_figures(line, numbers);
    if (how_.debug_info)
        line += shown_location(place.frames[0].where, how_);
    return strf("{}  {}", indent_, trim(line));
}

} // namespace op
