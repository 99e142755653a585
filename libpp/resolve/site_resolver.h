#pragma once

#include "libpp/profile.h"

namespace op {

/// Fills a profile's binaries, functions and sites, resolving each distinct address once.
class site_resolver {
public:
    site_resolver(profile& p, const profile_options& options, image_opener& opener);

    u32 binary_of(u32 image);
    u32 site_of(frame place);

private:
    opened_image& opened(u32 image);
    u32 function_of(u32 image, const symbol* found);
    u32 inlined_function(u32 outer, const std::string& name, const source_line& where);
    bool is_selected(const std::string& name, const strings& aliases) const;

    struct frame_hash {
        size_t operator()(const frame& f) const { return hash_pair(f.offset.value, f.image); }
    };
    profile& profile_;
    const profile_options& options_;
    image_opener& opener_;
    std::vector<u32> binaries_;
    std::vector<std::shared_ptr<opened_image>> opened_;
    std::map<std::pair<u64, std::string>, u32> binary_numbers_;
    std::map<std::tuple<u32, std::string, u64, bool>, u32>
        function_numbers_; ///< by binary, section, start, and whether named
    std::map<std::pair<u32, std::string>, u32> inlined_numbers_;
    tsl::robin_map<frame, u32, frame_hash> site_numbers_;
    tsl::robin_map<frame, u32, frame_hash> functions_at_; ///< by image and start, which is quicker
};

/// The name that reports give an image.
std::string shown_path(const image& described);

} // namespace op
