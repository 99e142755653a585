#include "libpp/output/name_pairing.h"

#include "libpp/output/moved_functions.h"
#include "libpp/output/renamed_functions.h"
#include "libpp/profile/events.h"

namespace op {
namespace {

/// The base name of the application that has 19 in 20 of the samples; empty if none has. The margin is for
/// the few samples from a program's launch, such as those of a shell before its exec.
std::string dominant_app_of(const profile& sampled)
{
    const u64 least_weight = total_weight(sampled, sampled.totals) / 20 * 19;
    std::map<std::string_view, u64> weights_by_app;
    for (const image_row& row : sampled.image_rows) {
        const std::string_view app = base_name(sampled.apps[row.app]);
        weights_by_app[app] += total_weight(sampled, row.counts);
        if (weights_by_app[app] >= least_weight)
            return std::string(app);
    }
    return {};
}

} // namespace

name_pairing::name_pairing(const profile& before, const profile& after)
    : other_names_(find_moved_functions(before, after))
{
    other_names_.merge(find_renamed_functions(before, after));
    const std::string old_app = dominant_app_of(before);
    const std::string new_app = dominant_app_of(after);
    if (!old_app.empty() && !new_app.empty()) {
        old_app_ = old_app;
        new_app_ = new_app;
    }
}

std::string name_pairing::operator()(const std::string& path) const
{
    const std::string_view name = base_name(base_name(path) == old_app_ ? new_app_ : path);
    const size_t version = name.find(".so.");
    const size_t process_id = name.find(" (tgid:");
    return std::string(name.substr(0, std::min(version, process_id)));
}

const std::string& name_pairing::of_function(const std::string& name) const
{
    const auto other = other_names_.find(name);
    return other == other_names_.end() ? name : other->second;
}

strings name_pairing::of_functions(const profile& side) const
{
    strings names(side.functions.size());
    for (u32 number = 0; number < names.size(); ++number)
        if (side.functions[number].found)
            names[number] = of_function(side.whole_name(number));
    return names;
}

} // namespace op
