#pragma once

#include "libpp/output/name_pairing.h"

#include <nlohmann/json.hpp>

namespace op {

/// What the page calls an event's weights: "samples", "ns", "bytes" or "events".
const char* page_unit_of(const report_event& counted);

/// The stack tree of the HTML report, in the form that html/report.js describes. Frames are told apart by
/// name and image, so that the two sides of a differential profile share one tree.
class html_stacks {
public:
    /// `baseline` is null unless the report is differential.
    html_stacks(const profile& sampled, const profile* baseline);

    /// Adds a frame for each of a profile's functions, and returns their numbers.
    std::vector<u32> add_frames(const profile& side);
    /// Adds a profile's stacks; `frames` is from add_frames(). Returns its samples as one flat array, with
    /// four numbers for each: node, event, time slot and weight.
    nlohmann::json add_samples(const profile& side, const std::vector<u32>& frames);
    /// The same runs of four numbers, with the frame that the samples are counted at in place of the node.
    nlohmann::json add_own_samples(const profile& side, const std::vector<u32>& frames);
    /// Sets the page's "frames", "parents", "labels" and "events", and where they apply "units" and "wall".
    void describe(nlohmann::json& page) const;

private:
    struct page_frame {
        std::string name;
        std::string image;
        std::string colour_class;
        u32 namesakes_before = 0; ///< keeps static functions of one name apart

        auto operator<=>(const page_frame&) const = default;
    };

    /// Adds to `sums` under the page's event, and under `subject` and the time slot.
    void add_row(count_table& sums, const profile& side, const strings& event_names, const stack_row& row,
                 u32 subject);
    /// The node below which a stack's frames hang: its process, below the labels of --by.
    u32 root_of(const profile& side, const stack_row& row);

    std::optional<name_pairing> pairing_;
    interner<page_frame> frames_;
    interner<std::string> events_;
    strings units_; ///< for each of `events_`
    bool shows_values_ = false;
    std::map<std::string, u32> wall_parts_; ///< numbers in `events_`
    prefix_tree tree_;                      ///< its labels are numbers in `frames_`
};

} // namespace op
