#include "libpp/output/changed_inlining.h"

#include "libpp/profile/events.h"

namespace op {
namespace {

/// Parts of a profile's total, each with all that is inlined into the function.
struct inlining_shares {
    double as_symbol = 0;
    double inlined = 0;
};

using shares_by_name = std::map<std::string, inlining_shares>;

shares_by_name inlining_shares_of(const profile& side, const name_pairing& paired_name)
{
    const auto total = static_cast<double>(std::max<u64>(total_weight(side, side.totals), 1));
    const strings names = paired_name.of_functions(side);
    shares_by_name shares;
    for (const symbol_row& row : side.rows) {
        const double share = static_cast<double>(total_weight(side, row.counts)) / total;
        u32 level = row.function;
        for (; side.functions[level].inlined_into != no_index; level = side.functions[level].inlined_into)
            shares[names[level]].inlined += share;
        shares[names[level]].as_symbol += share;
    }
    return shares;
}

bool went_inline(const inlining_shares& from, const inlining_shares& to)
{
    return may_be_inlined_away(to.as_symbol, from.as_symbol) && to.inlined > from.inlined;
}

} // namespace

bool may_be_inlined_away(double left, double in_other_build)
{
    return left < in_other_build * 2 / 3; // some of its callers may still call it
}

std::set<std::string> find_changed_inlining(const profile& before, const profile& after,
                                            const name_pairing& paired_name)
{
    const shares_by_name olds = inlining_shares_of(before, paired_name);
    const shares_by_name news = inlining_shares_of(after, paired_name);
    std::set<std::string> changed;
    for (const auto& [name, was] : olds) {
        const auto is = news.find(name);
        if (is != news.end() && (went_inline(was, is->second) || went_inline(is->second, was)))
            changed.insert(name);
    }
    return changed;
}

} // namespace op
