#pragma once

#include "libpp/profile/sample_selection.h"
#include "libpp/profile/site_resolver.h"

#include <tsl/robin_map.h>

namespace op {

/// How many entries before its use an address is prefetched.
constexpr size_t resolver_lookahead = 8;

/// Where the samples of one context in one image are counted.
struct row_destination {
    u32 group = 0;
    u32 app = 0;
    u32 klass = 0;
};

/// Adds samples to a profile's totals, and to its rows of images, symbols and addresses.
class row_builder {
public:
    /// `context_classes` is from arrange_classes().
    row_builder(profile& sampled, const profile_options& options, const sample_selection& selection,
                std::vector<u32> context_classes, site_resolver& resolver);

    /// Adds the selected samples that are counted in this image.
    void add_image(u32 image_number);
    /// Nothing if the context's samples in this image are not selected.
    std::optional<row_destination> destination_of(u32 context_number, u32 image_number);
    /// For an entry of the loaded stack counts that add_image() left out: adds it if a caller selects it, and
    /// returns where it went.
    std::optional<row_destination> add_if_caller_selects(const count_table::entry& stack);
    frame counted_place_of(const count_table::entry& stack) const
    {
        return selection_.counted_place_of(stack);
    }
    /// Sorts each symbol's addresses.
    void finish();

private:
    using row_numbers = tsl::robin_map<row_key, u32, row_key_hash>;

    row_destination new_destination(u32 context_number, u32 image_number);
    void add(frame place, u32 context_number, const tally& amount, const row_destination& to);
    void add_wait(const image& holder, u64 time);
    bool add_to_symbol(frame place, u32 context_number, const tally& amount, const row_destination& to);
    void add_to_address(symbol_row& row, u32 site_number, const tally& amount, const row_destination& to);
    template <typename Row>
    Row& row_in(std::vector<Row>& rows, row_numbers& numbers, const row_key& key);

    profile& sampled_;
    const loaded_samples& samples_;
    const profile_options& options_;
    const sample_selection& selection_;
    const std::vector<u32> context_classes_;
    site_resolver& resolver_;
    tsl::robin_map<u64, std::optional<row_destination>, number_hash> destinations_; ///< by context and image
    row_numbers image_rows_;
    row_numbers symbol_rows_;
    row_numbers address_rows_; ///< numbers within their symbol's row
};

} // namespace op
