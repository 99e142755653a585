#pragma once

#include "libpp/browse/keys.h"
#include "libpp/browse/pages.h"
#include "libpp/browse/visit.h"

namespace op::browse {

/// Takes keys and snapshots, and gives screens. It does no input or output but reading source files.
class browser {
public:
    /// Going back from the `first` page leads to the images.
    browser(preferences wanted, const topic& first);

    /// Must come before all else. The user's place is kept. `warnings` are those to list.
    void show(std::unique_ptr<const snapshot> all, strings warnings);
    void resize(window_size size);
    void press(const key& pressed);
    screen draw();

    bool has_quit() const { return has_quit_; }
    bool is_paused() const { return is_paused_; }
    /// Whether the snapshot must have source lines and inlined calls, for the current page.
    bool needs_lines() const;

private:
    /// What an Esc can change.
    struct way {
        std::vector<visit> visits; ///< the current one is the last
        bool is_typing = false;    ///< its search
    };

    visit& here() { return way_.visits.back(); }
    /// Makes the page if it is out of date.
    const page& current_page();
    size_t height() { return rows_that_fit(current_page(), size_); }
    /// Null if the page has no cursor or no rows.
    const page_row* selected_row();

    // browser_frame.cpp
    page_frame frame_of(const page& shown);
    std::string heading() const;

    // browser_keys.cpp
    bool press_in_search(const key& pressed);
    void press_character(char character);
    void press_named(key_kind kind);
    void set_search(std::string text);

    // browser_steps.cpp
    void find_next(bool goes_back);
    void go_to_next_hot_row(bool goes_back);
    void go_to_next_part();
    void choose_next_event();
    void choose_next_order();

    // browser.cpp
    void open(topic about);
    void open_selected();
    void open_about_symbol(page_kind kind);
    void filter_by(label_filter labels);
    void go_back();

    preferences wanted_;
    sample_choice choice_;
    window_size size_;
    way way_;
    way way_before_escape_;
    std::string message_; ///< in the status line until the next key
    bool is_paused_ = false;
    bool has_quit_ = false;

    // Each of these is made from those above it.
    std::unique_ptr<const snapshot> all_;
    strings warnings_;
    std::optional<chosen_samples> chosen_;
    std::optional<page> page_;
};

} // namespace op::browse
