// The lines that the browser shows around a page.
#include "libpp/browse/browser.h"
#include "libpp/browse/cost_columns.h"
#include "libpp/select/times.h"
#include "libutil++/base/text_width.h"
#include "libutil++/os/process.h"

namespace op::browse {

std::string browser::heading() const
{
    const profile& sampled = all_->sampled;
    std::string text = wanted_.is_live ? "opreport --top" : "opreport";
    const listed_event* counted = chosen_->event();
    if (!counted)
        return choice_.event.empty() ? text : strf("{}: no samples of {}", text, choice_.event);
    text += strf(": {} of {}", cost_columns(*all_, *chosen_).in_words(chosen_->total()), counted->name);
    if (!wanted_.is_live)
        return all_->programs.empty() ? text : strf("{} in {}", text, all_->programs);
    const std::string end = format_time(sampled.data.covered.end);
    const bool is_today = end.starts_with(format_time(wall_now()).substr(0, end.find(' ')));
    return strf("{}, {:.1f} s to {}", text, static_cast<double>(sampled.data.sampled_time()) / second,
                is_today ? end.substr(end.find(' ') + 1) : end);
}

page_frame browser::frame_of(const page& shown)
{
    page_frame frame{.heading = heading(), .status = message_, .hints = shown.hints};
    strings switches;
    if (all_->events.size() > 1 || !choice_.event.empty())
        switches.emplace_back("e event");
    if (!here().labels.empty())
        switches.emplace_back("x unfilter");
    if (wanted_.is_live)
        switches.emplace_back(is_paused_ ? "PAUSED, p resumes" : "p pause");
    frame.heading_aside = join(switches, "  ");

    if (way_.is_typing) {
        frame.status = "/" + printable(here().search);
        frame.is_prompt = true;
        frame.hints = {"Type to search", "a|b either", "Enter done", "Esc cancel"};
        return frame;
    }
    if (!here().search.empty() && !shown.is_filtered)
        std::ranges::replace(frame.hints, std::string("/ search"), std::string("n next"));
    frame.hints.insert(frame.hints.end(), {"? help", "q quit"});

    const page_row* row = selected_row();
    if (message_.empty() && row && !row->detail.empty())
        frame.status = row->detail;
    const bool shows_name = message_.empty() && row && row->detail.empty() && row->symbol != no_index;
    if (shows_name)
        frame.status = all_->sampled.whole_name(all_->symbols[row->symbol].function);

    strings facts;
    if (shows_name && frame.status.size() > size_.width * 3 / 4)
        facts.emplace_back("w whole name");
    constexpr size_t widest_search = 14;
    if (!here().search.empty() && shown.is_filtered)
        facts.push_back("/" + with_end_cut(printable(here().search), widest_search));
    if (!warnings_.empty())
        facts.push_back(strf("! {} warning{}", warnings_.size(), warnings_.size() == 1 ? "" : "s"));
    if (shown.rows.size() > height())
        facts.push_back(strf("{}/{}", here().view.cursor + 1, shown.rows.size()));
    frame.status_aside = join(facts, "  ");
    return frame;
}

} // namespace op::browse
