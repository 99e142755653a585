#include "libpp/commands/label_advice.h"

#include "libpp/commands/recorded_labels.h"

#include <set>

namespace op {
namespace {

/// "'a', 'b' and 3 more", with the most sampled first. Empty if there are none.
std::string some_values_of(const profile& sampled, const std::string& key)
{
    constexpr size_t most_listed = 5;
    constexpr size_t most_bytes = 80;
    std::map<std::string_view, u64> samples_by_value;
    for (u32 number = 0; number < sampled.context_samples.size(); ++number) {
        const std::string_view value = sampled.data.samples.contexts[number].labels[key];
        if (!value.empty() && sampled.context_samples[number] != 0)
            samples_by_value[value] += sampled.context_samples[number];
    }
    std::vector<std::pair<std::string_view, u64>> ranked(samples_by_value.begin(), samples_by_value.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
    strings listed;
    for (size_t rank = 0; rank < std::min(ranked.size(), most_listed); ++rank) {
        const std::string_view value = ranked[rank].first;
        listed.push_back(strf("'{}{}'", value.substr(0, most_bytes), value.size() > most_bytes ? "..." : ""));
    }
    if (ranked.size() > most_listed)
        return strf("{} and {} more", join(listed, ", "), ranked.size() - most_listed);
    return join(listed, ", ");
}

std::string why_term_matches_nothing(const profile& sampled, const label_term& term)
{
    if (!is_label_recorded(sampled, term.key))
        return why_unrecorded(sampled, term.key);
    const std::string values = some_values_of(sampled, term.key);
    if (values.empty())
        return strf("the other terms leave only samples without the label {}; leave one out", term.key);
    const bool looks_like_two_terms = term.globs.size() == 1 && looks_like_label_list(term.globs[0]);
    if (looks_like_two_terms)
        return "give each label a term of its own, as in label:thread=io label:user=root";
    const u64 too_old = samples_too_old_for(sampled, term.key);
    if (too_old != 0)
        return strf("the label {} has the values {}, and {} samples lack it: {}", term.key, values, too_old,
                    newer_collector_cure);
    return strf("the label {0} has the values {1}; opreport --by={0} lists them", term.key, values);
}

/// Also those that a label: term on this key left out, since their real value might have matched.
u64 samples_with_folded(const profile& sampled, const specification& spec, const profile_options& options,
                        const std::string& key)
{
    return samples_where(sampled, [&](const loaded_context& origin) {
        if (origin.labels[key] != folded_label_value || (origin.is_idle() && !options.include_idle))
            return false;
        return std::ranges::all_of(spec.labels, [&](const label_term& term) {
            return term.key == key || term.holds_for(origin.labels);
        });
    });
}

std::set<std::string> keys_in_use(const profile& sampled, const specification& spec,
                                  const profile_options& options)
{
    const strings shown = options.all_labels ? recorded_keys(sampled) : strings();
    std::set<std::string> keys(shown.begin(), shown.end());
    keys.insert(options.group_keys.begin(), options.group_keys.end());
    for (const label_term& term : spec.labels)
        keys.insert(term.key);
    return keys;
}

} // namespace

strings label_warnings(const profile& sampled, const specification& spec, const profile_options& options)
{
    strings warnings;
    const bool has_rows = !sampled.classes.empty();
    for (const std::string& key : has_rows ? options.group_keys : strings()) {
        const u64 too_old = samples_too_old_for(sampled, key, spec);
        if (!is_label_recorded(sampled, key))
            warnings.push_back(why_unrecorded(sampled, key));
        else if (too_old != 0)
            warnings.push_back(strf("{} samples have no label {}: {}", too_old, key, newer_collector_cure));
    }
    for (const label_term& term : has_rows ? spec.labels : std::vector<label_term>()) {
        const bool selects_everything = term.globs.empty() && !is_label_recorded(sampled, term.key);
        if (selects_everything) // the key may be misspelt
            warnings.push_back(why_unrecorded(sampled, term.key));
    }
    for (const std::string& key : keys_in_use(sampled, spec, options))
        if (const u64 folded = samples_with_folded(sampled, spec, options, key); folded != 0)
            warnings.push_back(
                strf("{} samples have {}={} in place of their own value, since an interval had more "
                     "distinct labels than the collector keeps apart",
                     folded, key, folded_label_value));
    return warnings;
}

std::optional<std::string> why_no_label_matches(const profile& sampled, const specification& spec)
{
    const bool other_terms_match = samples_where(sampled, [](const loaded_context&) { return true; }) != 0;
    if (spec.labels.empty() || !other_terms_match)
        return std::nullopt;
    for (const label_term& term : spec.labels) {
        const auto matches = [&](const loaded_context& origin) { return term.holds_for(origin.labels); };
        if (samples_where(sampled, matches) == 0)
            return why_term_matches_nothing(sampled, term);
    }
    return "each label: term matches some, but all must hold at once; for either of two values, write "
           "label:KEY=A,B";
}

} // namespace op
