#pragma once

#include "libpp/profile.h"
#include "libpp/select/specification.h"

namespace op {

/// Which samples a report takes, and in which class each is counted.
class sample_selection {
public:
    /// Sets the profile's classes and idle samples, and makes room for its totals.
    sample_selection(profile& p, const specification& spec, const profile_options& options);

    /// Of one context's samples in one image; no_index if they are not selected.
    u32 class_in(u32 context_number, u32 image) const;

private:
    sample_class class_of(const context& c) const;
    const std::string& app_path(const context& c, const image& holder) const;
    bool is_selected(u32 context_number, u32 image) const;
    void find_classes();

    profile& p_;
    const sample_set& samples_;
    const specification& spec_;
    const profile_options& options_;
    std::vector<u32> classes_; ///< by context
};

} // namespace op
