#pragma once

#include "daemon/import/survey.h"
#include "daemon/track/live_image.h"

namespace op {

/// Finds the binaries that a recording mapped: at their paths, or in perf's build-id cache.
class recorded_files {
public:
    /// A file that has changed since `recorded_until` is taken only by its build-id.
    recorded_files(const perf_header& header, const recording_survey& survey, std::string root,
                   i64 recorded_until)
        : header_(header), survey_(survey), root_(std::move(root)), recorded_until_(recorded_until)
    {
    }

    /// Only a file that can be shown to be the recorded one. Sets the build-id of `described`, if it is
    /// known.
    unique_fd find(const mapping_record& m, image& described) const;
    /// Completes the image of a mapped vDSO, if the cache has it.
    void find_vdso(const mapping_record& m, live_image& vdso) const;

private:
    const perf_header& header_;
    const recording_survey& survey_;
    std::string root_;
    i64 recorded_until_;
};

/// The mapping's own build-id, or else the one that the header lists for `name`; empty for none or several.
std::string recorded_build_id(const perf_header& header, const mapping_record& m, std::string_view name);

} // namespace op
