#include "libop/model/context_limiter.h"

namespace op {
namespace {

void fold_labels(label_set& labels, std::initializer_list<std::string_view> keys)
{
    for (const std::string_view key : keys)
        if (labels.has(key))
            labels.set(key, folded_label_value);
}

context with_names_folded(context wanted)
{
    fold_labels(wanted.labels, {label_key::thread, label_key::process, label_key::command, label_key::waker});
    return wanted;
}

} // namespace

context context_limiter::with_all_folded(context wanted) const
{
    fold_labels(wanted.labels, {label_key::user});
    if (!separates_cgroups_)
        fold_labels(wanted.labels, {label_key::cgroup});
    return with_names_folded(std::move(wanted));
}

u32 context_limiter::add(const context& wanted, interner<context>& contexts)
{
    if (const std::optional<u32> known = contexts.find(wanted))
        return *known;
    const context all_folded = with_all_folded(wanted);
    u32& variants = variants_[all_folded];
    const bool has_room = variants == 0 || (variants < most_sets_for_one_program && extra_sets_ < most_sets);

    const context chosen = has_room ? wanted : with_names_folded(wanted);
    if (const std::optional<u32> known = contexts.find(chosen))
        return *known;
    if (!has_room && extra_sets_ >= 2 * most_sets)
        return contexts.add(all_folded);
    if (variants != 0)
        ++extra_sets_;
    ++variants;
    return contexts.add(chosen);
}

} // namespace op
