#pragma once

#include "libpp/profile/function_resolver.h"

namespace op {

/// Turns the session's frames, each an image and a location in it, into a profile's sites, functions and
/// binaries. Each method returns a number in one of those lists, and adds the entry if it is new.
class site_resolver {
public:
    site_resolver(profile& result, const profile_options& options, image_opener& opener);
    site_resolver(const site_resolver&) = delete;
    site_resolver& operator=(const site_resolver&) = delete;

    u32 binary_of(u32 image_number) { return binaries_.binary_of(image_number); }
    /// Cheaper than site_of(), for reports that need no addresses or lines.
    u32 function_at(frame place);
    /// With `profile_options::site_per_function`, the first site that was asked for in the same function.
    u32 site_of(frame place);
    /// Prefetches what a later site_of(place) will read.
    void expect(frame place) const { site_numbers_.expect(place); }

private:
    struct resolved_address {
        op_bfd* source = nullptr;            ///< null if nothing describes the image
        std::optional<link_address> address; ///< nothing if the location lies in no load segment
        const symbol* found = nullptr;       ///< null if no function covers the address
    };

    u32 own_site_of(frame place);
    resolved_address look_up(frame place);
    std::vector<source_frame> source_lines_at(const resolved_address& resolved) const;
    site_frame frame_in(u32 function_number, const source_frame& level);

    profile& profile_;
    const profile_options& options_;
    binary_resolver binaries_;
    function_resolver functions_;
    frame_table site_numbers_;        ///< numbers frames just as `profile::sites` does
    std::vector<u32> function_sites_; ///< by function: the site that stands for all of its own, or no_index
};

} // namespace op
