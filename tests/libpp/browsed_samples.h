#pragma once

#include "libpp/browse/browser.h"
#include "libutil++/base/text_width.h"
#include "tests/libpp/labelled_samples.h"

namespace op::browse {

/// A browser without a terminal.
class driven_browser {
public:
    explicit driven_browser(profile sampled, const preferences& wanted = {})
        : viewer(wanted, {page_kind::symbols})
    {
        update(std::move(sampled));
    }

    void update(profile sampled, strings warnings = {})
    {
        viewer.show(std::make_unique<const snapshot>(std::move(sampled)), std::move(warnings));
    }

    /// Takes a keyboard's bytes, and draws after each key.
    driven_browser& type(std::string_view bytes)
    {
        key_decoder decoder;
        for (const std::vector<key>& keys : {decoder.decode(bytes, 0), decoder.decode("", INT32_MAX)}) {
            for (const key& pressed : keys) {
                viewer.press(pressed);
                viewer.draw();
            }
        }
        return *this;
    }

    /// With one blank between the runs, and without the cursor's mark.
    std::string line(size_t number) { return text_of(viewer.draw().lines.at(number)); }
    std::string title() { return viewer.draw().lines.at(1).runs.at(0).text; }
    std::string selected() { return line(viewer.draw().cursor_line); }
    /// The lines between the titles of the columns and the status line, but for empty ones.
    strings rows()
    {
        constexpr size_t lines_above = 3;
        const screen drawn = viewer.draw();
        strings texts;
        for (size_t number = lines_above; number + 2 < drawn.lines.size(); ++number)
            if (!drawn.lines[number].runs.empty())
                texts.push_back(text_of(drawn.lines[number]));
        return texts;
    }

    browser viewer;

private:
    static std::string text_of(const screen_line& drawn)
    {
        strings texts;
        for (const text_run& run : drawn.runs)
            if (run.text != ">")
                texts.push_back(run.text);
        return join(texts, " ");
    }
};

} // namespace op::browse
