#pragma once

#include "libpp/output/layout.h"
#include "libpp/output/name_pairing.h"

#include <set>

namespace op {

struct pairing_rules {
    /// Costs are compared. A function is then one row wherever it was inlined.
    bool by_cost = false;
    demangling demangle = demangling::normal; ///< for the names of rows
    std::vector<const profile*> runs;         ///< further profiles that will need keys
};

/// What a row is known by in all profiles.
struct pairing_key {
    strings group;
    std::string app;
    std::string image;
    std::string symbol;
    std::string hosts;           ///< where it is inlined
    size_t namesakes_before = 0; ///< static functions of one name are paired in order of address

    auto operator<=>(const pairing_key&) const = default;
};

struct keyed_row {
    const symbol_row* row;
    u32 function; ///< that it counts for: its own, or one that this is inlined into
    pairing_key key;
};

/// Decides which rows of two profiles are one function. Several rows of one profile may get one key.
class row_keys {
public:
    row_keys(const profile& before, const profile& after, const layout& how, pairing_rules rules);

    /// For either profile, or one of the rules' runs. In order of address.
    std::vector<keyed_row> of(const profile& side) const;
    /// What to call the rows with this key, of which that function is one. Empty if its own name will do.
    std::string name_for(pairing_key key, const profile& side, u32 function_number) const;

private:
    void find_summed_keys(const profile& before, const profile& after);
    std::vector<keyed_row> without_namesakes(const profile& side) const;
    u32 counted_function(const profile& side, u32 function_number, const strings& names) const;

    const name_pairing paired_name_;
    const bool shows_inlines_;
    const pairing_rules rules_;
    std::set<std::string> inlined_on_one_side_;
    std::set<pairing_key> summed_;  ///< their namesakes cannot be told apart
    std::set<pairing_key> renamed_; ///< their functions have several names
};

} // namespace op
