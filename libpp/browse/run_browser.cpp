#include "libpp/browse/run_browser.h"

#include "libpp/browse/kept_warnings.h"
#include "libpp/browse/snapshot_feed.h"
#include "libpp/browse/terminal.h"
#include "libpp/browse/terminal_type.h"
#include "libpp/commands/browser_start.h"
#include "libpp/commands/watching.h"
#include "libutil++/base/error.h"

namespace op::browse {
namespace {

topic first_topic(const opreport_request& request)
{
    const layout& how = request.how;
    const profile_options& options = request.report.options;
    if (!options.group_keys.empty())
        return {page_kind::label_values, join(options.group_keys, ",")};
    const bool has_symbol_columns = how.debug_info || how.show_address || how.accumulated;
    const bool asks_for_symbols =
        request.top || how.symbols || how.call_graph || how.inclusive || how.inlines;
    const bool shows_symbols = asks_for_symbols || has_symbol_columns || options.filters_symbols();
    return {shows_symbols ? page_kind::symbols : page_kind::images};
}

list_order first_order(const layout& how)
{
    switch (how.sort.empty() ? sort_key::sample : how.sort.front()) {
    case sort_key::image:
    case sort_key::app_name:
        return list_order::image;
    case sort_key::symbol:
        return list_order::name;
    case sort_key::debug:
        return list_order::line;
    case sort_key::vma:
        return list_order::address;
    default:
        return how.inclusive ? list_order::total : list_order::self;
    }
}

/// A profile with one class for each event, and each sample's stack and labels.
void ask_for_what_pages_need(report_request& request)
{
    profile_options& options = request.options;
    options.merge_cpu = options.merge_tid = options.merge_tgid = options.merge_cgroup = true;
    options.symbols = options.stacks = options.all_labels = true;
    options.inlines = false; // the feed asks for them
    options.filter_keeps_stacks = true;
    options.wall = wall_use::always;
    if (!request.has_chosen_demangling)
        options.demangle = demangling::short_names;
}

/// The loop that carries keys and snapshots to the browser, and its screens to the terminal.
void interact(browser& viewer, snapshot_feed& feed, const kept_warnings& kept, bool is_live)
{
    constexpr key redraw_key{key_kind::character, '\f'};
    terminal display;
    const auto update_if_due = [&] {
        if (!feed.is_due(viewer))
            return;
        display.park_cursor();
        const i64 start = monotonic_now();
        feed.update(viewer, kept.texts());
        if (monotonic_now() - start >= second) // a `progress` may have written
            display.forget_contents();
    };

    for (i64 next_poll = 0; !viewer.has_quit();) {
        const bool is_polling = is_live && !viewer.is_paused();
        if (is_polling && monotonic_now() >= next_poll) {
            feed.poll();
            update_if_due();
            next_poll = monotonic_now() + session_poll_period;
        }
        viewer.resize(display.size());
        display.show(viewer.draw());
        const auto keys = display.wait_for_keys(is_polling ? std::optional(next_poll) : std::nullopt);
        if (!keys)
            return;
        for (const key& pressed : *keys) {
            if (pressed == redraw_key)
                display.forget_contents();
            viewer.press(pressed);
            if (viewer.has_quit())
                return;
            update_if_due();
        }
    }
}

/// Adds the last snapshot's warnings to those that are kept.
void read_and_interact(const opreport_request& request, const specification& spec, const topic& first,
                       const kept_warnings& kept)
{
    snapshot_feed feed(request, spec);
    preferences wanted{request.how, first_order(request.how), request.search, request.top};
    wanted.names_symbols = !request.report.options.include_symbols.empty();
    wanted.sources.roots = feed.source_roots();
    browser viewer(std::move(wanted), first);
    if (!request.top) // if this fails or takes long, the screen is not yet taken
        feed.update(viewer, kept.texts());
    interact(viewer, feed, kept, request.top);
    std::ranges::for_each(feed.warnings(), warn);
}

} // namespace

void run_browser(opreport_request request)
{
    const topic first = first_topic(request);
    const specification spec = check_browser_request(request);
    find_terminal_type(/*takes_any=*/request.top);
    ask_for_what_pages_need(request.report);

    // The warnings go to stderr too, once the screen is given back.
    std::optional<kept_warnings> kept(std::in_place);
    const auto tell_warnings = [&] {
        const strings texts = kept->texts();
        kept.reset();
        std::ranges::for_each(texts, warn);
    };
    try {
        read_and_interact(request, spec, first, *kept);
    } catch (...) {
        tell_warnings();
        throw;
    }
    tell_warnings();
}

} // namespace op::browse
