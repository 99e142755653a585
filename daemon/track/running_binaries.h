#pragma once

#include "daemon/system/system_view.h"
#include "daemon/track/binary_source.h"

namespace op {

/// The binaries of running processes, reached through /proc.
class running_binaries final : public binary_source {
public:
    /// `has_monotonic_clock` tells whether the records' times are CLOCK_MONOTONIC.
    running_binaries(const system_view& system, const std::string& session_dir, bool has_monotonic_clock);

    file_call<found_binary> start_opening(const mapping_record& mapped,
                                          std::optional<u64> mapped_at) override;
    found_binary read_vdso(const mapping_record& mapped) override;
    bool files_can_change() const override { return true; }

private:
    struct opener;
    std::shared_ptr<const opener> opener_; ///< file calls share it, and may outlive this object
};

/// The vDSO of the running kernel, as this process has it. Empty if `mapped` is that of another word size.
std::string own_vdso_like(const mapping_record& mapped);
/// The image of a vDSO with these bytes; nothing unless they are ELF.
std::optional<image> describe_vdso(const std::string& bytes);

} // namespace op
