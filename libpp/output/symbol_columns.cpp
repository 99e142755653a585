#include "libpp/output/symbol_columns.h"

namespace op {
namespace {

void add_cell(std::string& line, std::string_view text, size_t width)
{
    line.append(text).append(width > text.size() ? width - text.size() : 1, ' ');
}

} // namespace

symbol_columns::symbol_columns(const profile& p, const layout& how, const std::vector<symbol_row>& rows)
    : profile_(p), how_(how)
{
    class_labels(p); // refuses classes that text cannot show
    for (const symbol_row& r : rows) {
        with_image_ = with_image_ || !p.is_own_image(r.app, p.functions[r.function].binary);
        with_app_ = with_app_ || r.app != rows[0].app;
    }
}

void symbol_columns::write_header(output& out) const
{
    if (!how_.header)
        return;
    for (const std::string& line : header_lines(profile_))
        out.print("{}\n", line);
    std::string line;
    const auto title = [&](bool wanted, const char* text, size_t width) {
        if (wanted)
            add_cell(line, text, width);
    };
    title(how_.show_address, "vma", 9);
    for (size_t i = 0; i < profile_.classes.size(); ++i) {
        title(true, "samples", 9);
        title(how_.accumulated, "cum. samples", 14);
        title(true, "%", 9);
        title(how_.accumulated, "cum. %", 11);
        title(with_difference, "diff %", 10);
        title(how_.inclusive, "total", 9);
        title(how_.inclusive, "total %", 9);
    }
    title(how_.debug_info, "linenr info", 28);
    title(with_image_, "image name", 25);
    title(with_app_, "app name", 25);
    out.print("{}symbol name\n", line);
}

void symbol_columns::add_figures(std::string& line, const figures& f) const
{
    for (size_t i = 0; i < f.counts.size(); ++i) {
        const tally& running = f.running ? (*f.running)[i] : f.counts[i];
        add_cell(line, std::to_string(f.counts[i].count), 9);
        if (how_.accumulated)
            add_cell(line, std::to_string(running.count), 14);
        add_cell(line, format_percent(percent_of(f.counts[i], f.whole[i])), 9);
        if (how_.accumulated)
            add_cell(line, format_percent(percent_of(running, f.whole[i])), 11);
        if (with_difference)
            add_cell(line, f.differences[i], 10);
        if (how_.inclusive) {
            add_cell(line, f.inclusive ? std::to_string((*f.inclusive)[i].count) : "", 9);
            add_cell(line, f.inclusive ? format_percent(percent_of((*f.inclusive)[i], f.whole[i])) : "", 9);
        }
    }
}

std::string symbol_columns::row(const profile& names, u32 app, u32 function, const figures& f) const
{
    std::string line;
    const op::function& subject = names.functions[function];
    if (how_.show_address)
        add_cell(line, strf("{:08x}", subject.start.value), 9);
    add_figures(line, f);
    if (how_.debug_info)
        add_cell(line, shown_location(subject.declared, how_), 28);
    if (with_image_)
        add_cell(line, shown_name(names.binary_of(function).path, how_), 25);
    if (with_app_)
        add_cell(line, shown_name(names.apps[app], how_), 25);
    return line + subject.name +
           (subject.inlined_into == no_index ? "" : strf(" (inlined in {})", inlined_in(names, function)));
}

std::string symbol_columns::address_row(const site& s, const figures& f) const
{
    std::string line;
    add_cell(line, strf("{:08x}", profile_.shown_address(s)), 9);
    add_figures(line, f);
    if (how_.debug_info)
        line += shown_location(s.frames[0].where, how_);
    return "  " + line.substr(0, line.find_last_not_of(' ') + 1);
}

} // namespace op
