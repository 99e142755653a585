#include "libpp/output/row_pairing.h"

#include "libpp/output/row_order.h"

namespace op {
namespace {

/// One profile's rows, with one for each key.
struct keyed_rows {
    std::vector<symbol_row> rows;
    std::vector<pairing_key> keys;
};

class row_pairer {
public:
    row_pairer(const profile& before, const profile& after, layout how, const row_keys& keys)
        : how_(std::move(how)), keys_(keys), none_(after.classes.size())
    {
        how_.threshold = 0;
        add_side(after, &difference_row::new_counts);
        add_side(before, &difference_row::old_counts);
    }

    paired_rows paired;

private:
    /// Returns the heading of each of the profile's groups.
    std::vector<size_t> add_groups(const profile& side, tallies difference_row::*counts)
    {
        std::vector<difference_row>& groups = paired.groups;
        std::vector<size_t> headings(side.groups.size());
        for (const u32 group : arrange_groups(side, how_)) {
            const auto [known, is_new] =
                paired.group_numbers.try_emplace(side.groups[group].values, groups.size());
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
        keyed_rows keyed = sum_by_key(side);
        paired.summed_rows.push_back(std::make_unique<std::vector<symbol_row>>(std::move(keyed.rows)));
        const std::vector<symbol_row>& rows = *paired.summed_rows.back();

        std::vector<difference_row>& symbols = paired.symbols;
        for (const symbol_row* row : arrange_rows(side, rows, how_)) {
            const pairing_key& key = keyed.keys[static_cast<size_t>(row - rows.data())];
            const auto [known, is_new] = paired.symbol_numbers.try_emplace(key, symbols.size());
            if (is_new) {
                symbols.push_back({&side, row->group, row, headings[row->group], none_, none_});
                symbols.back().name = keys_.name_for(key, side, row->function);
            }
            symbols[known->second].*counts = row->counts;
        }
    }

    keyed_rows sum_by_key(const profile& side) const
    {
        keyed_rows summed;
        std::map<pairing_key, size_t> row_numbers;
        for (auto& [row, function_number, key] : keys_.of(side)) {
            const auto [known, is_new] = row_numbers.try_emplace(key, summed.rows.size());
            if (is_new) {
                summed.rows.push_back({row->group, row->app, function_number, none_});
                summed.keys.push_back(std::move(key));
            }
            symbol_row& sum = summed.rows[known->second];
            add_to(sum.counts, row->counts);
            // The function itself gives the row its line and address, rather than a part such as "f.cold".
            if (side.functions[function_number].name.size() < side.functions[sum.function].name.size())
                sum.function = function_number;
        }
        return summed;
    }

    layout how_;
    const row_keys& keys_;
    const tallies none_;
};

} // namespace

paired_rows pair_rows(const profile& before, const profile& after, layout how, const row_keys& keys)
{
    row_pairer pairer(before, after, std::move(how), keys);
    return std::move(pairer.paired);
}

} // namespace op
