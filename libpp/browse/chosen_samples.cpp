#include "libpp/browse/chosen_samples.h"

namespace op::browse {
namespace {

site_owners symbols_of_sites(const snapshot& all, bool with_all_inlined)
{
    site_owners owners;
    for (const site& place : all.sampled.sites) {
        std::vector<u32>& symbols = owners.emplace_back();
        for (const site_frame& level : place.frames) {
            const u32 number = all.function_symbols[level.function];
            const listed_symbol& symbol = all.symbols[number];
            if (with_all_inlined || !symbol.is_inlined || !symbol.is_from_library)
                symbols.push_back(number);
        }
    }
    return owners;
}

} // namespace

chosen_samples::chosen_samples(const snapshot& all, sample_choice choice)
    : all_(all), choice_(std::move(choice)), site_symbols_(symbols_of_sites(all, choice_.splits_inlined))
{
    const auto is_chosen = [&](const listed_event& one) {
        return choice_.event.empty() || one.name == choice_.event;
    };
    if (const auto found = std::ranges::find_if(all.events, is_chosen); found != all.events.end()) {
        event_ = &*found;
        std::vector<bool> is_counted;
        for (u32 context = 0; context < all.sampled.data.samples.contexts.size(); ++context)
            is_counted.push_back(counts_context(context));
        for (const stack_row& row : all.sampled.stack_rows) {
            if (row.klass == event_->klass && is_counted[row.context]) {
                rows_.push_back(&row);
                total_ += row.amount;
            }
        }
        for (const arc_row& call : all.sampled.arc_rows)
            if (call.klass == event_->klass && choice_.labels.empty())
                arcs_.push_back(&call);
    }
    symbol_costs_ = add_up(site_symbols_, all.symbols.size(),
                           choice_.splits_inlined ? self_owner::first : self_owner::each);
}

tally chosen_samples::innermost_samples(u32 symbol) const
{
    tally sum;
    for (const stack_row* row : rows_)
        if (site_symbols_[row->site].front() == symbol)
            sum += row->amount;
    return sum;
}

bool chosen_samples::counts_context(u32 context) const
{
    const auto own_part =
        all_.sampled.is_waiting(context) ? listed_event::part::waiting : listed_event::part::running;
    if (event_->counted != listed_event::part::whole && event_->counted != own_part)
        return false;
    const label_set& labels = all_.sampled.data.samples.contexts[context].labels;
    return std::ranges::all_of(choice_.labels,
                               [&](const auto& wanted) { return labels[wanted.first] == wanted.second; });
}

std::vector<cost> chosen_samples::add_up(const site_owners& owners, size_t count, self_owner credited) const
{
    const prefix_tree& stacks = all_.sampled.stacks;
    std::vector<cost> costs(count);
    std::vector<const stack_row*> last_counted(count);
    for (const stack_row* row : rows_) {
        const std::vector<u32>& sampled_in = owners[row->site];
        for (auto owner = sampled_in.begin(); owner != sampled_in.end(); ++owner) {
            const bool is_repeated = std::find(sampled_in.begin(), owner, *owner) != owner;
            if (*owner != no_index && !is_repeated)
                costs[*owner].self += row->amount;
            if (credited == self_owner::first)
                break;
        }
        for (u32 node = row->node; node != 0; node = stacks[node].parent) {
            for (const u32 owner : owners[stacks[node].label]) {
                if (owner == no_index || last_counted[owner] == row)
                    continue;
                last_counted[owner] = row;
                costs[owner].total += row->amount;
            }
        }
    }
    return costs;
}

std::map<u32, u64> chosen_samples::sites_of(u32 symbol, u32 callee) const
{
    std::map<u32, u64> values;
    std::vector<const stack_row*> last_counted(site_symbols_.size());
    for (const stack_row* row : rows_) {
        u32 inner = no_index;
        walk(*row, [&](u32 site, u32 met) {
            const bool is_wanted = met == symbol && (callee == no_index || inner == callee);
            if (is_wanted && last_counted[site] != row) {
                last_counted[site] = row;
                values[site] += row->amount.value;
            }
            inner = met;
        });
    }
    for (const arc_row* call : arcs_) {
        const bool is_caller = std::ranges::count(site_symbols_[call->caller], symbol) != 0;
        if (is_caller && (callee == no_index || site_symbols_[call->callee].back() == callee))
            values[call->caller] += call->amount.value;
    }
    return values;
}

} // namespace op::browse
