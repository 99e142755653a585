#include "libpp/output/writers.h"

namespace op {
namespace {

struct image_line {
    std::string name;
    tallies counts;
    std::vector<image_line> parts;
};

void write_image_table(std::vector<image_line> lines, const tallies& whole, const strings& labels,
                       const char* indent, const profile& p, const layout& how, output& out)
{
    if (how.header) {
        std::string top, titles;
        for (const std::string& label : labels) {
            // Cutting a label must not split a character.
            top += strf("{:>17}|", label.size() > 17 ? printable(label.substr(0, 14)) + "..." : label);
            titles += "  samples|      %|";
        }
        out.print("{0}{1}\n{0}{2}\n{0}{3}\n", indent, top, titles, std::string(titles.size(), '-'));
    }
    std::stable_sort(lines.begin(), lines.end(), [](auto& a, auto& b) { return a.name < b.name; });
    std::stable_sort(lines.begin(), lines.end(), [&](auto& a, auto& b) {
        return how.reverse ? has_more_samples(b.counts, a.counts) : has_more_samples(a.counts, b.counts);
    });
    for (image_line& line : lines) {
        if (!passes_threshold(line.counts, whole, how.threshold))
            continue;
        out.write(indent);
        for (size_t i = 0; i < whole.size(); ++i)
            out.print("{:>9} {} ", line.counts[i].count,
                      format_percent(percent_of(line.counts[i], whole[i])));
        out.print("{}\n", line.name);
        if (!line.parts.empty())
            write_image_table(std::move(line.parts), how.global_percent ? p.totals : line.counts, labels,
                              "\t", p, how, out);
    }
}

} // namespace

void write_image_text(const profile& p, const layout& how, output& out)
{
    const strings labels = class_labels(p);
    std::vector<image_line> apps(p.apps.size());
    for (const image_row& row : p.image_rows) {
        image_line& app = apps[row.app];
        app.name = shown_name(p.apps[row.app], how);
        add_to(app.counts, row.counts);
        app.parts.push_back({shown_name(p.binaries[row.binary].path, how), row.counts});
    }
    for (const image_row& row : p.image_rows)
        if (apps[row.app].parts.size() == 1 && p.is_own_image(row.app, row.binary))
            apps[row.app].parts.clear();
    std::erase_if(apps, [](auto& app) { return app.counts.empty(); });
    for (const std::string& line : how.header ? header_lines(p) : strings())
        out.print("{}\n", line);
    write_image_table(std::move(apps), p.totals, labels, "", p, how, out);
}

} // namespace op
