#pragma once

#include "libop/model/recording_info.h"
#include "libpp/fleet/label_values.h"
#include "libpp/profile/profile_options.h"
#include "libpp/select/specification.h"

namespace op {

/// The value of a label that the engine has summed over.
inline constexpr std::string_view summed_label_value = "[all]";

/// Which labels a report on a fleet keeps apart. The engine sums over the others, so that the reader's memory
/// does not grow with the number of devices.
class label_plan {
public:
    static constexpr size_t most_task_label_values = 1024;

    /// `spec` and `options` must outlive this.
    label_plan(const specification& spec, const profile_options& options, const label_values& device_labels);

    /// The keys of the labels of whole devices that are kept apart.
    const std::set<std::string>& device_keys() const { return device_keys_; }
    /// Call it before reduce().
    void see_task_labels(const label_values& task_labels);
    /// False if the label: terms leave these samples out, and the report has nothing to say of them.
    bool is_needed(const label_set& labels) const;
    /// Equal for labels that the report need not tell apart, and as good as the originals for its terms.
    label_set reduce(const label_set& labels, const recording_info& recording);

private:
    bool is_in_a_term(std::string_view key) const;
    bool is_asked_for(std::string_view key) const;
    bool keeps_task_label(std::string_view key, const recording_info& recording) const;

    const specification& spec_;
    const profile_options& options_;
    std::set<std::string> device_keys_, shown_task_keys_;
    std::map<std::string, std::string> stand_ins_; ///< by key: one value that passes the terms
};

} // namespace op
