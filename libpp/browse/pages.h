#pragma once

#include "libpp/browse/page.h"
#include "libpp/browse/search.h"
#include "libpp/output/layout.h"
#include "libpp/sources/source_places.h"

/// The makers of the pages.
namespace op::browse {

enum class list_order : u8 { self, total, name, image, line, address };

/// What the flags and the keys have chosen for all pages.
struct preferences {
    layout how; ///< for -a, -f, -g, -r, -t and -w
    list_order order = list_order::self;
    source_search sources;
    bool is_live = false;
    bool names_symbols = false; ///< with -i, which may name inlined ones
};

/// All that a page is made from.
struct page_request {
    const snapshot& all;
    const chosen_samples& chosen;
    const preferences& wanted;
    const topic& about;
    const search_pattern& search;
    const strings& warnings;
    size_t width;
};

page make_page(const page_request& request);

// make_page() chooses among these. Those that take a symbol get one that has samples.
page images_page(const page_request& request);
page symbols_page(const page_request& request);
page calls_page(const page_request& request, u32 symbol);
page source_page(const page_request& request, u32 symbol);
page assembly_page(const page_request& request, u32 symbol);
page whole_name_page(const page_request& request, u32 symbol);
page label_keys_page(const page_request& request);
page label_values_page(const page_request& request);
page warnings_page(const page_request& request);
page help_page(const page_request& request);

/// The topic for one of the pages about a symbol.
topic topic_of(page_kind kind, const snapshot& all, u32 symbol);

} // namespace op::browse
