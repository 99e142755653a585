#pragma once

#include "libop/session/loaded_samples.h"

namespace op {

/// Which samples a report is about. An empty list selects everything.
struct specification {
    strings archives, sessions, excluded_sessions;
    strings apps, libraries, excluded_images, images; ///< image:, lib-image:, image-exclude: and bare names
    strings events, cgroups;
    std::vector<u64> counts;
    strings unit_masks;
    /// -1 stands for "all", which is data that was not split.
    std::vector<i32> cpus, tgids, tids;
    strings words; ///< as typed
    /// A sample is also selected if one of its callers lies in a named image.
    bool selects_by_callers = false;

    bool selects(const loaded_context& c, const event& e) const;
    bool selects(const std::string& app, const image& holder) const;
    /// Whether a bare name or lib-image: names this image.
    bool names(const image& holder) const;
    bool excludes(const image& holder) const;
};

struct parsed_specification {
    specification main;
    std::optional<specification> baseline; ///< of a differential profile
};

/// term* [ "{" term* "}" "{" term* "}" ]
parsed_specification parse_specification(const strings& words);

/// "u", "k" or "uk": the code that an event samples, as in the term event:cycles:u.
const char* sides_of(const event& e);

/// By whole path or by base name, as a glob; a module with or without .ko, and with - or _.
bool names_image(const std::string& pattern, const std::string& path, image_kind kind = image_kind::file);

} // namespace op
