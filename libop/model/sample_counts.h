#pragma once

#include "libop/model/count_table.h"
#include "libop/model/frame_table.h"
#include "libop/model/image.h"
#include "libutil++/base/prefix_tree.h"
#include "libutil++/symbols/symbol.h"

#include <span>

namespace op {

struct image_samples {
    op::image image;
    count_table counts;                  ///< places are the bits of locations
    std::map<u64, saved_symbol> symbols; ///< by start
};

/// Where samples fell. Each is counted in `images`, at its innermost frame unless it is a wait, and also in
/// `stack_counts` if stacks were recorded. Contexts are only numbers here; sample_set and loaded_samples say
/// what they stand for.
class sample_counts {
public:
    std::vector<image_samples> images;
    frame_table frames;
    prefix_tree stacks;       ///< labels are frame numbers; the outermost frame hangs on the root
    count_table stack_counts; ///< places are nodes of `stacks`

    /// The number of the image with this key, which is added if it is new.
    u32 image_number(const image& wanted);
    std::optional<u32> find_image(const image& wanted);

    /// Adds other counts, whose context n becomes `context_numbers[n]`, and whose slices become one. Returns
    /// their images' numbers here.
    std::vector<u32> add_counts(const sample_counts& other, std::span<const u32> context_numbers);
    /// Copies from `other` the saved symbols in which the places and frames here lie, and what it knows of
    /// their images.
    void take_needed_names(sample_counts& other);
    /// The number of samples.
    u64 total() const;
    /// The number of samples of each of so many contexts.
    std::vector<u64> totals_by_context(size_t contexts) const;
    /// Sums equal entries, which makes rough_size() exact.
    void compact() const;
    /// A measure of memory, in table entries.
    size_t rough_size() const;

private:
    std::map<u64, u32> image_numbers_; ///< by key
    /// How many images that map covers. The collector appends images before their content is known.
    size_t indexed_images_ = 0;
};

} // namespace op
