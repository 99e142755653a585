#pragma once

#include "libpp/profile/profile.h"
#include "libpp/select/specification.h"

namespace op {

/// Which samples a report takes, and in which class each is counted.
class sample_selection {
public:
    /// Sets the profile's classes, idle samples and selected recordings, and makes room for its totals.
    sample_selection(profile& p, const specification& spec, const profile_options& options);

    /// Of one context's samples in one image; no_index if they are not selected.
    u32 class_in(u32 context_number, u32 image) const;
    /// For one context's samples at a node of the stacks, whose own image is not selected: their class if a
    /// caller's image selects them, otherwise no_index.
    u32 class_by_caller(u32 context_number, u32 node) const;

private:
    sample_class class_of(const loaded_context& c) const;
    std::string_view app_path(const loaded_context& c, const image& holder) const;
    bool is_selected(u32 context_number, u32 image) const;
    bool is_selected_by_caller(u32 context_number, u32 node) const;
    bool passes_exclude_dependent(const loaded_context& c, const image& holder) const;
    void find_named_callers();
    void find_classes();

    profile& p_;
    const loaded_samples& samples_;
    const specification& spec_;
    const profile_options& options_;
    std::vector<u32> classes_; ///< by context
    /// By node of the stacks: the image of its innermost frame in a named image, or no_index. Empty unless
    /// callers select.
    std::vector<u32> named_callers_;
};

} // namespace op
