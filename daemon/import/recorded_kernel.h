#pragma once

#include "daemon/import/kernel_symbols.h"
#include "daemon/import/survey.h"
#include "daemon/track/kernel_space.h"

namespace op {

/// Places a recording's kernel and modules, and finds their names: in the kallsyms that the user gave, in the
/// recording's own, in the running kernel's, or in perf's build-id cache.
class recorded_kernel {
public:
    /// `given` may be null.
    recorded_kernel(const perf_file& file, const recording_survey& survey, const kernel_symbols* given,
                    std::string given_path);

    /// For a mapping of the kernel or of a module.
    void add_mapping(const mapping_record& m, kernel_space& kernel);
    /// Whether the recording was made under the running kernel, loaded where it is now.
    bool is_running_kernel() const { return source_ == source::running && is_same_boot_; }

private:
    enum class source : u8 { none, given, running, cache };

    void find_symbols(const std::string& build_id, const std::string& anchor, u64 address);
    std::string why_nameless(const std::string& anchor, u64 address) const;
    void add_kernel(const mapping_record& m, kernel_space& kernel);
    void add_module(const mapping_record& m, const std::string& name, kernel_space& kernel);
    bool symbols_hold_for(const image& module) const;

    const perf_file& file_;
    const recording_survey& survey_;
    const kernel_symbols* symbols_;
    std::string path_;
    std::optional<kernel_symbols> found_;
    source source_;
    bool is_same_boot_ = false; ///< the symbols show the kernel where the recording does
};

} // namespace op
