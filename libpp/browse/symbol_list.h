#pragma once

#include "libpp/browse/cost_columns.h"

/// What the lists of images and of symbols share.
namespace op::browse {

/// Whether something has samples, and reaches the threshold.
bool is_listed(const page_request& request, const cost& spent);
bool costs_more(const cost& left, const cost& right, list_order order);
/// "o sort: self".
std::string order_in_words(const preferences& wanted);

/// Whether inlined functions are listed among the real ones, and not below those that hold them.
bool lists_inlined_alone(const page_request& request);
/// Those of one image, or with an empty path those of all, sorted. With `searches_images`, a search that
/// matches no name may match images.
std::vector<u32> symbols_to_list(const page_request& request, const std::string& path, bool searches_images);
/// Where else a symbol that a search did not find may be.
strings notes_on_failed_search(const page_request& request);
page_row symbol_row_for(const page_request& request, const cost_columns& figures, u32 symbol,
                        const cost& spent);

} // namespace op::browse
