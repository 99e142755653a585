#pragma once

#include "libpp/profile/profile.h"
#include "libpp/select/specification.h"

#include <functional>

/// Which labels a profile's sessions hold, and why they lack others.
namespace op {

inline constexpr const char* newer_collector_cure =
    "sessions of format 1 or of OProfile lack it, so record again with this version's collector";

/// The samples that the specification selects without its label: terms, in the contexts that pass a test.
u64 samples_where(const profile& sampled, const std::function<bool(const loaded_context&)>& is_counted);

/// The keys that any loaded sample has, selected or not. They are sorted.
strings recorded_keys(const profile& sampled);
bool is_label_recorded(const profile& sampled, std::string_view key);

/// "no sample has the label KEY: " with the cause and the cure.
std::string why_unrecorded(const profile& sampled, const std::string& key);

/// The samples that pass the label: terms of `spec`, and lack a label only because their collector did not
/// know it.
u64 samples_too_old_for(const profile& sampled, const std::string& key, const specification& spec = {});

} // namespace op
