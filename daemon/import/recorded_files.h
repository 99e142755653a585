#pragma once

#include "daemon/import/survey.h"
#include "daemon/track/live_image.h"

namespace op {

/// Finds the binaries that a recording mapped: at their paths, or in perf's build-id cache.
class recorded_files {
public:
    /// Paths are sought under `root`. A file that has changed since `recorded_until`, on the wall clock, is
    /// accepted only by its build-id.
    recorded_files(const surveyed_recording& recording, std::string root, i64 recorded_until)
        : recording_(recording), root_(std::move(root)), recorded_until_(recorded_until)
    {
    }

    /// Opens the mapped file, but only one that can be shown to be the recorded one. Sets the build-id of
    /// `described` if that is known, and its problem if the file cannot be identified.
    unique_fd find(const mapping_record& mapping, image& described) const;
    /// Completes the image of a mapped vDSO, if the build-id cache has a copy.
    void find_vdso(const mapping_record& mapping, live_image& vdso) const;

private:
    const surveyed_recording& recording_;
    std::string root_;
    i64 recorded_until_;
};

/// The mapping's own build-id, or else the one that the header lists for `name`; empty for none or several.
std::string recorded_build_id(const perf_header& header, const mapping_record& mapping,
                              std::string_view name);
/// The build-id of a process's mapped file; empty unless the recording leaves no doubt about it.
std::string certain_build_id(const surveyed_recording& recording, const mapping_record& mapping);

} // namespace op
