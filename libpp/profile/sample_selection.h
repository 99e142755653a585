#pragma once

#include "libpp/profile/profile.h"
#include "libpp/select/specification.h"

namespace op {

/// Which of the loaded samples a specification and --exclude-dependent select. All that it is given must
/// outlive it.
class sample_selection {
public:
    /// Reads only the profile's `data`.
    sample_selection(const profile& sampled, const specification& spec, const profile_options& options);

    /// By the label: terms. The other methods ignore those.
    bool selects_labels_of(u32 context_number) const;
    /// For one context's samples in one image.
    bool selects(u32 context_number, u32 image_number) const;
    /// For one context's samples at a node of the loaded stacks: whether their own image is not selected, but
    /// a caller's is.
    bool selects_only_by_caller(u32 context_number, u32 node) const;
    /// For each context, how many samples the last two select.
    std::vector<u64> samples_by_context() const;

private:
    std::string_view app_path(const loaded_context& origin, const image& holder) const;
    bool passes_exclude_dependent(const loaded_context& origin, const image& holder) const;
    void find_named_callers();

    const profile& sampled_;
    const loaded_samples& samples_;
    const specification& spec_;
    const profile_options& options_;
    std::vector<bool> is_context_selected_;
    /// By node of the stacks: the image of its innermost frame in a named image, or no_index. Empty unless
    /// callers select.
    std::vector<u32> named_callers_;
};

} // namespace op
