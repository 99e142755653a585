#include "libpp/browse/code_pages.h"

#include "libpp/browse/kept_warnings.h"
#include "libpp/sources/source_doubts.h"
#include "libutil++/base/text_width.h"

namespace op::browse {

std::map<u32, u64> sites_to_show(const page_request& request, u32 symbol)
{
    const u32 callee = request.all.find_symbol(request.about.callee);
    std::map<u32, u64> sites = request.chosen.sites_of(symbol, callee);
    return sites.empty() ? request.chosen.sites_of(symbol) : sites;
}

void choose_part(page& made, const std::map<std::string, u64>& values, const std::string& wanted)
{
    made.parts = hottest_first(values);
    made.part = values.contains(wanted) ? wanted : made.parts.front();
    if (made.parts.size() > 1)
        made.aside =
            strf("f next: {} of {}", std::ranges::find(made.parts, made.part) - made.parts.begin() + 1,
                 made.parts.size());
}

std::string shown_code(std::string_view line, size_t tab_width)
{
    std::string shown;
    size_t columns = 0;
    while (!line.empty()) {
        const std::string piece = printable(take_until(line, '\t'));
        shown += piece;
        if (line.empty())
            break;
        columns += columns_of(piece);
        const size_t blanks = tab_width - columns % tab_width;
        shown.append(blanks, ' ');
        columns += blanks;
    }
    return shown;
}

strings notes_on_sources(const source_finder& finder)
{
    return warnings_of([&] {
        warn_about_doubts(finder, /*has_base_dirs=*/true);
        warn_about_missing_sources(finder);
    });
}

} // namespace op::browse
