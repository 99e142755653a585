#include "libpp/output/row_pairing.h"

#include "libpp/output/name_pairing.h"
#include "libpp/output/row_order.h"

namespace op {
namespace {

/// What a row is known by in both profiles.
struct pairing_key {
    size_t heading;
    std::string app;
    std::string image;
    std::string symbol;
    size_t namesakes_before = 0; ///< static functions of one name are paired in order of address

    auto operator<=>(const pairing_key&) const = default;
};

/// One profile's rows, with one for each key.
struct keyed_rows {
    std::vector<symbol_row> rows;
    std::vector<pairing_key> keys;
};

class row_pairer {
public:
    row_pairer(const profile& before, const profile& after, layout how)
        : how_(std::move(how)), paired_name_(before, after), none_(after.classes.size())
    {
        how_.threshold = 0;
        add_side(after, &difference_row::new_counts);
        add_side(before, &difference_row::old_counts);
        std::ranges::stable_sort(paired.symbols, {}, &difference_row::heading);
    }

    paired_rows paired;

private:
    /// Returns the heading of each of the profile's groups.
    std::vector<size_t> add_groups(const profile& side, tallies difference_row::*counts)
    {
        std::vector<difference_row>& groups = paired.groups;
        std::vector<size_t> headings(side.groups.size());
        for (const u32 group : arrange_groups(side, how_)) {
            const auto [known, is_new] = group_numbers_.try_emplace(side.groups[group].values, groups.size());
            if (is_new)
                groups.push_back({&side, group, nullptr, known->second, none_, none_});
            groups[known->second].*counts = side.groups[group].counts;
            headings[group] = known->second;
        }
        return headings;
    }

    void add_side(const profile& side, tallies difference_row::*counts)
    {
        const std::vector<size_t> headings = add_groups(side, counts);
        keyed_rows keyed = sum_by_key(side, headings);
        paired.summed_rows.push_back(std::make_unique<std::vector<symbol_row>>(std::move(keyed.rows)));
        const std::vector<symbol_row>& rows = *paired.summed_rows.back();

        std::vector<difference_row>& symbols = paired.symbols;
        for (const symbol_row* row : arrange_rows(side, rows, how_)) {
            const pairing_key& key = keyed.keys[static_cast<size_t>(row - rows.data())];
            const auto [known, is_new] = symbol_numbers_.try_emplace(key, symbols.size());
            if (is_new)
                symbols.push_back({&side, row->group, row, headings[row->group], none_, none_});
            symbols[known->second].*counts = row->counts;
        }
    }

    pairing_key key_of(const profile& side, const symbol_row& row, size_t heading) const
    {
        const function& subject = side.functions[row.function];
        pairing_key key{heading, paired_name_(side.apps[row.app]),
                        paired_name_(side.binary_of(row.function).path)};
        if (subject.found)
            key.symbol = paired_name_.of_function(subject.name) + inlined_in(side, row.function);
        return key;
    }

    /// Each process has JIT code of its own, and nothing tells which process stands for which of the other
    /// profile. So their rows of one name are added up.
    keyed_rows sum_by_key(const profile& side, const std::vector<size_t>& headings) const
    {
        keyed_rows keyed;
        std::map<pairing_key, size_t> namesakes;
        std::map<pairing_key, size_t> row_numbers;
        for (const symbol_row* row : arrange_rows(side, side.rows, {.sort = {sort_key::vma}})) {
            pairing_key key = key_of(side, *row, headings[row->group]);
            const bool is_jit_code = side.binary_of(row->function).kind == image_kind::anonymous;
            if (!is_jit_code) {
                const size_t earlier = namesakes[key]++;
                key.namesakes_before = earlier;
            }
            const auto [known, is_new] = row_numbers.try_emplace(key, keyed.rows.size());
            if (is_new) {
                keyed.rows.push_back({row->group, row->app, row->function, none_});
                keyed.keys.push_back(std::move(key));
            }
            add_to(keyed.rows[known->second].counts, row->counts);
        }
        return keyed;
    }

    layout how_;
    const name_pairing paired_name_;
    const tallies none_;
    std::map<strings, size_t> group_numbers_; ///< by the labels' values
    std::map<pairing_key, size_t> symbol_numbers_;
};

} // namespace

paired_rows pair_rows(const profile& before, const profile& after, layout how)
{
    row_pairer pairer(before, after, std::move(how));
    return std::move(pairer.paired);
}

} // namespace op
