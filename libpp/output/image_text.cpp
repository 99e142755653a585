#include "libpp/output/figures.h"
#include "libpp/output/fitting.h"
#include "libpp/output/header.h"
#include "libpp/output/row_order.h"
#include "libpp/output/text.h"
#include "libutil++/base/text_width.h"

namespace op {
namespace {

/// An application, or one of the images that it uses.
struct image_line {
    std::string name;
    tallies counts;
    std::vector<image_line> parts; ///< an application's images, unless its own is the only one
};

std::vector<image_line> application_lines(const profile& sampled, const layout& how)
{
    std::vector<image_line> apps(sampled.apps.size());
    for (const image_row& row : sampled.image_rows) {
        image_line& app = apps[row.app];
        app.name = shown_name(sampled.apps[row.app], how);
        add_to(app.counts, row.counts);
        app.parts.push_back({shown_name(sampled.binaries[row.binary].path, how), row.counts});
    }
    for (const image_row& row : sampled.image_rows)
        if (apps[row.app].parts.size() == 1 && sampled.is_own_image(row.app, row.binary))
            apps[row.app].parts.clear();
    std::erase_if(apps, [](const image_line& app) { return app.counts.empty(); });
    return apps;
}

class image_table_writer {
public:
    image_table_writer(const profile& sampled, const layout& how, output& out)
        : sampled_(sampled), how_(how), out_(out), class_titles_(class_labels(sampled)), style_(sampled)
    {
    }

    /// Percentages are shares of `whole`. An application's images follow it as an indented table.
    void write_table(std::vector<image_line> lines, const tallies& whole, std::string_view indent)
    {
        if (how_.header)
            write_titles(indent);
        std::stable_sort(lines.begin(), lines.end(), [](const image_line& left, const image_line& right) {
            return left.name < right.name;
        });
        sort_by_samples(sampled_, lines, how_.reverse);
        for (image_line& line : lines) {
            if (!passes_threshold(line.counts, whole, how_.threshold))
                continue;
            std::string figures;
            for (size_t klass = 0; klass < whole.size(); ++klass)
                figures += strf("{:>{}} {} ", style_.text(klass, line.counts[klass]), figure_width(klass),
                                format_percent(percent_of(line.counts[klass], whole[klass])));
            constexpr size_t tab_width = 8;
            const size_t room = room_after(figures, how_, tab_width * indent.size());
            out_.print("{}{}{}\n", indent, figures, with_start_cut(line.name, room));
            if (!line.parts.empty())
                write_table(std::move(line.parts), how_.global_percent ? sampled_.totals : line.counts, "\t");
        }
    }

private:
    size_t figure_width(size_t klass) const
    {
        constexpr size_t least_width = 9;
        return std::max(least_width, style_.value_width(klass));
    }

    static std::string fitted(const std::string& title, size_t class_width)
    {
        constexpr std::string_view ellipsis = "...";
        if (title.size() <= class_width)
            return title;
        // The cut may split a UTF-8 character, whose rest printable() escapes.
        return printable(title.substr(0, class_width - ellipsis.size())).append(ellipsis);
    }

    void write_titles(std::string_view indent)
    {
        std::string classes;
        std::string columns;
        for (size_t klass = 0; klass < class_titles_.size(); ++klass) {
            const std::string both = strf("{:>{}}|      %", style_.unit(klass), figure_width(klass));
            classes += strf("{:>{}}|", fitted(class_titles_[klass], both.size()), both.size());
            columns += both + "|";
        }
        out_.print("{0}{1}\n{0}{2}\n{0}{3}\n", indent, classes, columns, std::string(columns.size(), '-'));
    }

    const profile& sampled_;
    const layout& how_;
    output& out_;
    const strings class_titles_;
    const figure_style style_;
};

} // namespace

void write_image_text(const profile& sampled, const layout& how, output& out)
{
    image_table_writer writer(sampled, how, out);
    if (how.header)
        for (const std::string& line : header_lines(sampled))
            write_wrapped(line, how, out);
    writer.write_table(application_lines(sampled, how), sampled.totals, "");
}

} // namespace op
