// What each key does.
#include "libpp/browse/browser.h"

namespace op::browse {
namespace {

constexpr char control(char letter)
{
    return static_cast<char>(letter - '@');
}

/// The keys of vi, less and Emacs.
std::optional<key_kind> named_key_for(char typed)
{
    using enum key_kind;
    static const std::map<char, key_kind> keys = {
        {'k', up},
        {control('P'), up},
        {'j', down},
        {control('N'), down},
        {'h', left},
        {'l', right},
        {'b', page_up},
        {control('B'), page_up},
        {control('U'), page_up},
        {' ', page_down},
        {control('F'), page_down},
        {control('D'), page_down},
        {'g', home},
        {'G', end},
        {'?', help},
    };
    const auto found = keys.find(typed);
    return found == keys.end() ? std::nullopt : std::optional(found->second);
}

std::string without_last_character(std::string text)
{
    while (!text.empty() && (static_cast<u8>(text.back()) & 0xc0) == 0x80) // UTF-8's continuation bytes
        text.pop_back();
    if (!text.empty())
        text.pop_back();
    return text;
}

} // namespace

void browser::press(const key& pressed)
{
    message_.clear();
    if (pressed.kind == key_kind::escape)
        way_before_escape_ = way_;
    if (pressed.kind == key_kind::escape_withdrawn) {
        way_ = way_before_escape_;
        page_.reset();
        return;
    }
    current_page();
    if (way_.is_typing && press_in_search(pressed))
        return;
    if (pressed.kind != key_kind::character)
        press_named(pressed.kind);
    else if (const std::optional<key_kind> kind = named_key_for(pressed.character))
        press_named(*kind);
    else
        press_character(pressed.character);
}

/// False if the key ends the typing, and is then to have its usual effect.
bool browser::press_in_search(const key& pressed)
{
    constexpr size_t longest_search = 256;
    const std::string typed = here().search;
    if (pressed == key{key_kind::character, control('U')}) {
        set_search("");
    } else if (pressed.kind == key_kind::character) {
        if (static_cast<u8>(pressed.character) >= ' ' && typed.size() < longest_search)
            set_search(typed + pressed.character);
    } else if (pressed.kind == key_kind::backspace) {
        way_.is_typing = !typed.empty();
        set_search(without_last_character(typed));
    } else {
        way_.is_typing = false;
        if (pressed.kind == key_kind::escape)
            set_search("");
        else if (pressed.kind != key_kind::enter)
            return false;
        else if (!typed.empty() && !here().jump_to_match(here().view.cursor, false, current_page(), height()))
            message_ = "Nothing matches " + printable(typed);
    }
    return true;
}

void browser::set_search(std::string text)
{
    const bool refilters = current_page().is_filtered && text != here().search;
    here().search = std::move(text);
    if (refilters) {
        here().forget_row();
        page_.reset();
    }
}

void browser::press_named(key_kind kind)
{
    const page& shown = current_page();
    const size_t room = height();
    const auto screenful = static_cast<std::ptrdiff_t>(room);
    const auto all_rows = static_cast<std::ptrdiff_t>(shown.rows.size());
    switch (kind) {
    case key_kind::up:
        return here().move_by(-1, shown, room);
    case key_kind::down:
        return here().move_by(1, shown, room);
    case key_kind::page_up:
        return here().scroll_by(-screenful, shown, room);
    case key_kind::page_down:
        return here().scroll_by(screenful, shown, room);
    case key_kind::home:
        return here().move_by(-all_rows, shown, room);
    case key_kind::end:
        return here().move_by(all_rows, shown, room);
    case key_kind::enter:
    case key_kind::right:
        return shown.has_cursor ? open_selected() : go_back();
    case key_kind::tab:
    case key_kind::back_tab:
        return go_to_next_hot_row(kind == key_kind::back_tab);
    case key_kind::help:
        return here().about.kind == page_kind::help ? go_back() : open({page_kind::help});
    default:
        return go_back();
    }
}

void browser::press_character(char character)
{
    constexpr size_t sideways_step = 16;
    size_t& shift = here().view.shift;
    switch (character) {
    case 'q':
    case 'Q':
        has_quit_ = true;
        return;
    case '/':
        way_.is_typing = true;
        return set_search("");
    case 'n':
    case 'N':
        return find_next(character == 'N');
    case '<':
        shift -= std::min(shift, sideways_step);
        return;
    case '>':
        if (std::ranges::any_of(page_->rows,
                                [&](auto& row) { return row.text.size() > shift + sideways_step; }))
            shift += sideways_step;
        return;
    case 'I':
        return open({page_kind::images});
    case 'S':
        return open({page_kind::symbols});
    case 'L':
        return open({page_kind::label_keys});
    case '!':
        return open({page_kind::warnings});
    case 'c':
        return open_about_symbol(page_kind::calls);
    case 's':
        return open_about_symbol(page_kind::source);
    case 'a':
        return open_about_symbol(page_kind::assembly);
    case 'w':
        return here().about.kind == page_kind::whole_name ? go_back()
                                                          : open_about_symbol(page_kind::whole_name);
    case 'f':
        return go_to_next_part();
    case 'e':
        return choose_next_event();
    case 'o':
        return choose_next_order();
    case 'r':
        wanted_.how.reverse = !wanted_.how.reverse;
        if (page_->is_filtered)
            here().forget_row();
        break;
    case 'i':
        choice_.splits_inlined = !choice_.splits_inlined;
        message_ = choice_.splits_inlined ? "All inlined functions count as functions, as with --inline."
                                          : "Inlined functions are parts of the functions that hold them.";
        break;
    case 'x':
        message_ = here().labels.empty() ? "No filter is set; L chooses one." : "";
        here().labels.clear();
        break;
    case 'p':
        is_paused_ = wanted_.is_live && !is_paused_;
        message_ = wanted_.is_live ? "" : "Only --top is live, and can be paused.";
        return;
    case control('L'): // the terminal redraws
        return;
    default:
        message_ = "That key does nothing; ? lists the keys.";
        return;
    }
    page_.reset();
}

} // namespace op::browse
