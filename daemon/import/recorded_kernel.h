#pragma once

#include "daemon/import/kernel_symbols.h"
#include "daemon/import/survey.h"
#include "daemon/track/kernel_space.h"

namespace op {

/// Places a recording's kernel and modules, and finds a kallsyms file that names their functions: the one
/// that the user gave, the recording's own, the running kernel's, or the one in perf's build-id cache.
class recorded_kernel {
public:
    /// `given_path` is that of --kallsyms, and may be empty.
    recorded_kernel(const surveyed_recording& recording, kallsyms_files& files,
                    const std::string& given_path);

    /// Adds a mapping of the kernel or of a module to `kernel`.
    void add_mapping(const mapping_record& mapping, kernel_space& kernel);
    /// Whether the recording was made under the running kernel, loaded where it is now.
    bool is_running_kernel() const { return source_ == source::running && is_same_boot_; }

private:
    enum class source : u8 { none, given, running, cache };
    /// The symbol by which perf locates the kernel, and its address during the recording; 0 if that was
    /// hidden.
    struct anchor_symbol {
        std::string name;
        u64 address = 0;
    };

    static anchor_symbol anchor_of(const mapping_record& mapping);
    bool may_be_running_kernel(const std::string& build_id) const;
    void try_running_kernel(const std::string& build_id, const anchor_symbol& anchor);
    void try_cache(const std::string& build_id, const anchor_symbol& anchor);
    std::string why_nameless(const anchor_symbol& anchor) const;
    image describe(image_kind kind, const std::string& name, const std::string& build_id, u64 address) const;
    void add_kernel(const mapping_record& mapping, kernel_space& kernel);
    bool symbols_hold_for(const image& module) const;
    void add_module(const mapping_record& mapping, const std::string& name, kernel_space& kernel);

    const surveyed_recording& recording_;
    kallsyms_files& files_;
    std::string given_path_; ///< of --kallsyms, or of the copy that perf record --kcore made
    source source_ = source::none;
    const kernel_symbols* symbols_ = nullptr; ///< null if the source is none
    bool is_same_boot_ = false;               ///< the symbols show the kernel where the recording does
};

} // namespace op
