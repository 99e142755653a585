#pragma once

#include "libpp/profile/profile.h"

/// The terminal browser. A snapshot holds a profile, pages are made of it, the browser moves between pages
/// and lays one out as a screen, and the terminal draws that. Only the terminal knows ncurses.
namespace op::browse {

/// A row of the list of symbols: a real function, or all the inlined copies of one in a binary.
struct listed_symbol {
    std::string id; ///< the same in every snapshot of a session
    u32 function;   ///< the first of the profile's functions that it stands for
    bool is_inlined;
    bool is_from_library; ///< also if it was compiled in from a header
};

/// What the figures can count: one of the profile's events, or the running or the waiting part of wall.
struct listed_event {
    enum class part : u8 { whole, running, waiting };

    std::string name;
    u32 klass;
    part counted = part::whole;
};

/// A profile as the browser sees it. --top makes a new one for each update.
struct snapshot {
    /// The profile must have stacks, and one class for each event. Its warnings are kept here, and not
    /// written.
    explicit snapshot(profile read);

    /// no_index if the function is in no sample's stack.
    u32 find_symbol(const std::string& id) const;
    /// With "(inlined)" or "(no symbols)" after it, where that applies.
    std::string name_of(u32 symbol) const;
    const function& function_of(u32 symbol) const { return sampled.functions[symbols[symbol].function]; }
    const binary& binary_of(u32 symbol) const { return sampled.binary_of(symbols[symbol].function); }
    bool has_stacks() const { return sampled.has_stacks; }

    profile sampled;
    std::vector<listed_symbol> symbols;
    std::vector<u32> function_symbols; ///< for each of the profile's functions
    std::vector<listed_event> events;  ///< the one to show first is the first
    std::string programs;              ///< "app", or "12 programs"
    strings warnings;
    strings why_no_stacks; ///< the cause and the cure; empty if there are stacks or arcs

private:
    std::map<std::string, u32> symbols_by_id_;
};

} // namespace op::browse
