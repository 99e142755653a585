#include "libpp/output/row_keys.h"

#include "libpp/output/changed_inlining.h"
#include "libpp/output/renamed_functions.h"
#include "libpp/output/row_order.h"
#include "libpp/profile/made_up_names.h"

namespace op {
namespace {

/// The functions that would share one key.
struct namesake_facts {
    std::set<std::string> names; ///< whole, and with their hosts'
    std::set<std::string> old_symbols;
    std::set<std::string> new_symbols;
    std::map<const binary*, std::set<u32>> functions; ///< in each binary of each profile
    bool has_inlined_copy = false;

    /// As when the hashes of a generic Rust function change.
    bool symbols_changed() const
    {
        return !old_symbols.empty() && !new_symbols.empty() && old_symbols != new_symbols;
    }

    /// If one of them has no samples somewhere, their order no longer tells which is which.
    bool are_told_apart_by_order() const
    {
        const size_t count = functions.begin()->second.size();
        const bool is_same_everywhere =
            std::ranges::all_of(functions, [&](const auto& entry) { return entry.second.size() == count; });
        return is_same_everywhere && old_symbols.size() <= 1 && new_symbols.size() <= 1 && !has_inlined_copy;
    }
};

/// The names of the functions that this one is inlined into, each on a line.
template <typename Namer>
std::string hosts_named(const profile& side, u32 function_number, Namer name_of_host)
{
    std::string hosts;
    for (u32 host = side.functions[function_number].inlined_into; host != no_index;
         host = side.functions[host].inlined_into)
        hosts += "\n" + name_of_host(host);
    return hosts;
}

} // namespace

row_keys::row_keys(const profile& before, const profile& after, const layout& how, pairing_rules rules)
    : paired_name_(before, after), shows_inlines_(how.inlines), rules_(std::move(rules))
{
    if (rules_.by_cost && !shows_inlines_)
        inlined_on_one_side_ = find_changed_inlining(before, after, paired_name_);
    find_summed_keys(before, after);
}

void row_keys::find_summed_keys(const profile& before, const profile& after)
{
    std::map<pairing_key, namesake_facts> facts_by_key;
    for (const profile* side : {&before, &after}) {
        const auto whole_name = [&](u32 number) { return side->whole_name(number); };
        for (const auto& [row, number, key] : without_namesakes(*side)) {
            const function& subject = side->functions[number];
            namesake_facts& facts = facts_by_key[key];
            facts.names.insert(whole_name(number) + hosts_named(*side, number, whole_name));
            (side == &before ? facts.old_symbols : facts.new_symbols).insert(subject.system_name);
            facts.functions[&side->binary_of(number)].insert(number);
            facts.has_inlined_copy = facts.has_inlined_copy || subject.inlined_into != no_index;
        }
    }
    for (const profile* run : rules_.runs)
        for (const auto& [row, number, key] : without_namesakes(*run))
            facts_by_key[key].functions[&run->binary_of(number)].insert(number);

    for (const auto& [key, facts] : facts_by_key) {
        const bool is_renamed = facts.names.size() > 1 && !key.symbol.empty();
        if (is_renamed)
            renamed_.insert(key);
        const bool symbols_changed = facts.symbols_changed() && !key.symbol.empty();
        if (is_renamed || symbols_changed || (rules_.by_cost && !facts.are_told_apart_by_order()))
            summed_.insert(key);
    }
}

/// Unless inlined functions are shown, their samples are their symbol's. But a function that is a symbol in
/// the other profile keeps them, or its caller would seem to have become slower.
u32 row_keys::counted_function(const profile& side, u32 function_number, const strings& names) const
{
    if (shows_inlines_)
        return function_number;
    u32 level = function_number;
    while (side.functions[level].inlined_into != no_index && !inlined_on_one_side_.contains(names[level]))
        level = side.functions[level].inlined_into;
    return level;
}

std::vector<keyed_row> row_keys::without_namesakes(const profile& side) const
{
    const strings names = paired_name_.of_functions(side);
    std::vector<keyed_row> keyed;
    for (const symbol_row* row : arrange_rows(side, side.rows, {.sort = {sort_key::vma}})) {
        const u32 number = counted_function(side, row->function, names);
        pairing_key key{side.groups[row->group].values, paired_name_(side.apps[row->app]),
                        paired_name_(side.binary_of(number).path), names[number]};
        if (!rules_.by_cost)
            key.hosts = hosts_named(side, number, [&](u32 host) { return names[host]; });
        keyed.push_back({row, number, std::move(key)});
    }
    return keyed;
}

std::vector<keyed_row> row_keys::of(const profile& side) const
{
    std::vector<keyed_row> keyed = without_namesakes(side);
    std::map<std::pair<pairing_key, u32>, std::map<std::pair<u32, u32>, size_t>> namesakes;
    for (auto& [row, number, key] : keyed) {
        // Each process has JIT code of its own, and nothing tells which process stands for which of the
        // other profile.
        const bool is_jit_code = side.binary_of(number).kind == image_kind::anonymous;
        if (is_jit_code || summed_.contains(key))
            continue;
        // Repeats may have run copies of one program.
        const u32 scope = rules_.by_cost ? side.functions[number].binary : 0;
        const u32 app = rules_.by_cost ? 0 : row->app;
        auto& earlier = namesakes[{key, scope}];
        key.namesakes_before = earlier.try_emplace({app, number}, earlier.size()).first->second;
    }
    return keyed;
}

std::string row_keys::name_for(pairing_key key, const profile& side, u32 function_number) const
{
    key.namesakes_before = 0;
    const bool keeps_own_name = !rules_.by_cost && !renamed_.contains(key);
    if (keeps_own_name || key.symbol.empty())
        return {};
    if (rules_.demangle == demangling::normal)
        return key.symbol;
    const std::string name = origin_name_of(side, function_number, rules_.demangle);
    const bool may_be_go = side.functions[function_number].source->has_go_table();
    const bool is_family = key.symbol == family_of(key.symbol, may_be_go);
    return is_family ? family_of(name, may_be_go) : name;
}

} // namespace op
