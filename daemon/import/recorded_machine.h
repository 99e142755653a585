#pragma once

#include "daemon/attribute/image_registry.h"
#include "daemon/attribute/kernel_space.h"
#include "daemon/import/perf_file.h"

namespace op {

/// Finds, on this machine or in what the user gave, the files and kernel symbols that a recording refers to.
class recorded_machine {
public:
    /// `written_at` is the recording's modification time. Throws if the kallsyms file is unreadable or
    /// malformed.
    recorded_machine(const perf_header& header, i64 written_at, std::string root,
                     const std::string& kallsyms_path);

    /// Only a file that can be shown to be the recorded one.
    unique_fd find_file(const mapping_record& m, image& described);
    /// For a mapping of the kernel or of a module.
    void add_kernel_mapping(const mapping_record& m, kernel_space& kernel);

private:
    std::string build_id_of(const mapping_record& m, std::string_view name) const;
    void add_kernel(const mapping_record& m, kernel_space& kernel);

    const perf_header& header_;
    i64 written_at_;
    std::string root_, kallsyms_path_;
    std::optional<kallsyms> symbols_;
    bool is_same_boot_ = false; ///< the symbols, so that they hold for modules too
};

} // namespace op
