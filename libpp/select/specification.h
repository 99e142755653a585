#pragma once

#include "libop/session/loaded_samples.h"
#include "libpp/select/label_term.h"

namespace op {

/// Which samples a report is about. A sample must match one item of each list that is not empty, and every
/// one of `labels`.
struct specification {
    /// In the lists of numbers, "all": any number, or samples that were not kept apart.
    static constexpr i32 any_number = -1;

    std::string fleet; ///< the URL of a database, which is read in the place of sessions
    strings archives;
    strings sessions;
    strings excluded_sessions;

    strings images;          ///< bare names, which match the application or the image that holds the code
    strings apps;            ///< image:
    strings libraries;       ///< lib-image:
    strings excluded_images; ///< image-exclude:

    strings events;
    std::vector<u64> counts;
    strings unit_masks;

    std::vector<i32> cpus;
    std::vector<i32> tgids;
    std::vector<i32> tids;
    strings cgroups;
    std::vector<label_term> labels;

    // As typed. All of them must hold; see narrowed_by_terms().
    strings since;
    strings until;

    strings words; ///< as typed
    /// A sample is also selected if one of its callers lies in a named image.
    bool selects_by_callers = false;

    /// By the terms for events, CPUs, threads and cgroups. event:wall selects only the parts of wall.
    bool selects_context(const loaded_context& origin, const event& counted,
                         bool is_part_of_wall = false) const;
    bool names_times() const { return !since.empty() || !until.empty(); }
    /// Whether it has the term event:wall.
    bool names_wall() const;
    /// Whether the terms for events leave both running and waiting time.
    bool selects_all_of_wall() const;
    /// Whether a term asks for certain programs, libraries, threads, cgroups or labels.
    bool names_a_subject() const;
    /// By the label: terms.
    bool selects_labels(const label_set& present) const;
    /// By those of them whose keys are labels of a whole device.
    bool selects_device(const label_set& present) const;
    /// For samples of the application at the path `app`, whose code lies in `holder`.
    bool selects_image(std::string_view app, const image& holder) const;
    /// Whether a bare name or lib-image: names this image.
    bool names(const image& holder) const;
    bool excludes(const image& holder) const;
};

/// "u", "k" or "uk": the code that an event samples, as in the term event:cycles:u.
const char* sides_of(const event& counted);

/// By whole path or by base name, as a glob; a module with or without .ko, and with - or _.
bool names_image(const std::string& pattern, const std::string& path, image_kind kind = image_kind::file);

struct parsed_specification {
    specification main;
    std::optional<specification> baseline; ///< of a differential profile
};

/// The grammar is: term* [ "{" term* "}" "{" term* "}" ]. Terms outside the braces hold for both groups.
/// Throws a usage error on a bad term or brace. It is defined in parse_specification.cpp.
parsed_specification parse_specification(const strings& words);

} // namespace op
