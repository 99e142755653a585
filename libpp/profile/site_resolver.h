#pragma once

#include "libpp/profile/profile.h"

namespace op {

/// Fills a profile's binaries, functions and sites, resolving each distinct address once.
class site_resolver {
public:
    site_resolver(profile& p, const profile_options& options, image_opener& opener);

    u32 binary_of(u32 image);
    u32 site_of(frame place);
    /// Starts to load what site_of() will read.
    void expect(frame place) const { site_numbers_.expect(place); }
    u32 function_at(frame place) { return function_of(place.image, look_up(place).second); }

private:
    std::pair<std::optional<link_address>, const symbol*> look_up(frame place);
    opened_image& opened(u32 image);
    u32 function_of(u32 image, const symbol* found);
    void describe_function(function& made, const symbol& found);
    u32 inlined_function(u32 outer, const source_frame& level);
    u32 source_of(u32 binary, const source_frame& level);
    bool is_selected(const std::string& name, const strings& aliases) const;

    profile& profile_;
    const profile_options& options_;
    image_opener& opener_;
    std::vector<u32> binaries_, recordings_; ///< by image
    std::vector<std::shared_ptr<opened_image>> opened_;
    std::map<std::pair<u64, std::string>, u32> binary_numbers_;
    std::map<std::tuple<u32, std::string, u64, bool>, u32>
        function_numbers_; ///< by binary, section, start, and whether named
    std::map<std::pair<u32, std::string>, u32> inlined_numbers_;
    std::map<std::pair<u32, const source_record*>, u32> source_numbers_; ///< by binary and record
    frame_table site_numbers_;
    frame_table starts_;            ///< of functions, by which they are found more quickly
    std::vector<u32> functions_at_; ///< by start
};

/// The name that reports give an image.
std::string shown_path(const image& described);

} // namespace op
