#include "libpp/browse/browser.h"

namespace op::browse {
namespace {

bool is_about_samples(const visit& step)
{
    return step.about.kind == page_kind::symbols || step.about.kind == page_kind::calls ||
           step.about.is_code() || step.about.kind == page_kind::images;
}

} // namespace

browser::browser(preferences wanted, const topic& first)
    : wanted_(std::move(wanted)), choice_{.splits_inlined = wanted_.how.inlines}, way_{{visit()}}
{
    open(first);
}

void browser::show(std::unique_ptr<const snapshot> all, strings warnings)
{
    page_.reset();
    chosen_.reset();
    all_ = std::move(all);
    // The first warning stands in the status line until a key is pressed.
    const bool shows_warning = warnings_.empty() ? message_.empty() : message_ == warnings_.front();
    if (shows_warning)
        message_ = warnings.empty() ? "" : warnings.front();
    warnings_ = std::move(warnings);
}

void browser::resize(window_size size)
{
    if (size == size_)
        return;
    size_ = size;
    page_.reset();
}

bool browser::needs_lines() const
{
    const topic& about = way_.visits.back().about;
    const bool is_about_a_function =
        about.is_code() || about.kind == page_kind::calls || about.kind == page_kind::whole_name;
    return !wanted_.is_live || choice_.splits_inlined || is_about_a_function;
}

const page& browser::current_page()
{
    if (page_)
        return *page_;
    choice_.labels = here().labels;
    if (!chosen_ || chosen_->choice() != choice_)
        chosen_.emplace(*all_, choice_);
    const search_pattern search(here().search);
    page& made =
        page_.emplace(make_page({*all_, *chosen_, wanted_, here().about, search, warnings_, size_.width}));
    if (made.is_filtered && made.rows.empty())
        made.notes.insert(made.notes.begin(), search.empty() ? "No samples here."
                                                             : "Nothing matches " + printable(here().search));
    if (is_about_samples(here()))
        for (const auto& [label, value] : here().labels)
            made.title.insert(
                0, printable(value.empty() ? strf("[no {}] ", label) : strf("[{}={}] ", label, value)));
    here().settle(made, rows_that_fit(made, size_));
    return made;
}

const page_row* browser::selected_row()
{
    const page& shown = current_page();
    return shown.has_cursor && !shown.rows.empty() ? &shown.rows[here().view.cursor] : nullptr;
}

screen browser::draw()
{
    const page& shown = current_page();
    return lay_out(shown, frame_of(shown), here().view, size_);
}

void browser::open(topic about)
{
    constexpr size_t most_visits = 1000;
    const topic& current = here().about;
    const bool is_here = about.kind == current.kind && about.subject == current.subject;
    if (is_here)
        return;
    // Going back returns to this row, wherever an update has moved it.
    if (const page_row* row = page_ ? selected_row() : nullptr)
        here().row_id = row->id;
    if (way_.visits.size() == most_visits)
        way_.visits.erase(way_.visits.begin() + 1);
    way_.visits.push_back({.about = std::move(about), .labels = here().labels});
    page_.reset();
}

void browser::open_selected()
{
    const page_row* row = selected_row();
    if (row && row->labels)
        filter_by(*row->labels);
    else if (row && row->opens && row->opens->kind == page_kind::calls &&
             row->opens->subject == here().about.subject)
        message_ = "It calls itself; s shows where.";
    else if (row && row->opens)
        open(*row->opens);
}

void browser::open_about_symbol(page_kind kind)
{
    const page_row* row = selected_row();
    const topic current = here().about;
    const bool has_own_symbol = !current.name.empty() && current.kind != page_kind::symbols;
    topic about{kind, current.subject, current.name};
    if (row && row->symbol != no_index) {
        about = topic_of(kind, *all_, row->symbol);
        about.callee = row->callee;
        about.line = row->line;
    } else if (!has_own_symbol) {
        message_ = "Choose a function first; S lists them all.";
        return;
    }
    open(std::move(about));
}

/// Returns to what was shown before the labels, now filtered.
void browser::filter_by(label_filter labels)
{
    const auto before = std::find_if(way_.visits.rbegin(), way_.visits.rend(), is_about_samples);
    open(before->about.kind == page_kind::images ? topic{page_kind::symbols} : before->about);
    here().labels = std::move(labels);
}

void browser::go_back()
{
    if (!here().search.empty() && current_page().is_filtered) {
        if (const page_row* row = selected_row())
            here().row_id = row->id;
        here().search.clear();
    } else if (way_.visits.size() > 1) {
        way_.visits.pop_back();
    } else {
        message_ = "This is the first page; q quits.";
    }
    page_.reset();
}

} // namespace op::browse
