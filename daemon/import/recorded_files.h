#pragma once

#include "daemon/import/recorded_kernel.h"
#include "daemon/import/survey.h"
#include "daemon/track/binary_source.h"

namespace op {

/// Finds the binaries that a recording mapped: at their paths, or in perf's build-id cache.
class recorded_files final : public binary_source {
public:
    /// Paths are sought under `root`. A file that has changed since `recorded_until`, on the wall clock, is
    /// accepted only by its build-id.
    recorded_files(const surveyed_recording& recording, const recorded_kernel& kernel, std::string root,
                   i64 recorded_until)
        : recording_(recording), kernel_(kernel), root_(std::move(root)), recorded_until_(recorded_until)
    {
    }

    file_call<found_binary> start_opening(const mapping_record& mapping,
                                          std::optional<u64> mapped_at) override;
    /// From the build-id cache, or this machine's own if that is the same.
    found_binary read_vdso(const mapping_record& mapping) override;
    bool files_can_change() const override { return false; }

private:
    /// Sets the build-id of `described` if that is known, and its problem if the file cannot be identified.
    shared_file find(const mapping_record& mapping, image& described) const;
    std::optional<image> cached_vdso(const mapping_record& mapping) const;

    const surveyed_recording& recording_;
    const recorded_kernel& kernel_;
    std::string root_;
    i64 recorded_until_;
};

/// The mapping's own build-id, or else the one that the header lists for `name`; empty for none or several.
std::string recorded_build_id(const perf_header& header, const mapping_record& mapping,
                              std::string_view name);
/// The build-id of a process's mapped file; empty unless the recording leaves no doubt about it.
std::string certain_build_id(const surveyed_recording& recording, const mapping_record& mapping);

} // namespace op
