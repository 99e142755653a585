#pragma once

#include "libpp/profile/counted_places.h"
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
    /// For an entry of the loaded stack counts: whether the image that it is counted in is not selected, but
    /// another of its frames' is.
    bool selects_only_by_caller(const count_table::entry& stack) const;
    /// For each context, the samples that the last two select.
    std::vector<tally> samples_by_context() const;

    /// Where an entry of the loaded stack counts is counted. Only if the options ask for stacks.
    frame counted_place_of(const count_table::entry& stack) const { return counted_places_.of(stack); }
    /// For each context, whether it is a part of the event `wall`.
    const std::vector<bool>& wall_contexts() const { return wall_contexts_; }
    const specification& spec() const { return spec_; }

private:
    std::string_view app_path(const loaded_context& origin, const image& holder) const;
    bool passes_exclude_dependent(const loaded_context& origin, const image& holder) const;
    void find_named_callers();

    const profile& sampled_;
    const loaded_samples& samples_;
    const specification& spec_;
    const profile_options& options_;
    const std::vector<bool> wall_contexts_;
    std::vector<bool> is_context_selected_;
    counted_places counted_places_;
    /// By node of the stacks: the image of its innermost frame in a named image, or no_index. Empty unless
    /// callers select.
    std::vector<u32> named_callers_;
};

} // namespace op
