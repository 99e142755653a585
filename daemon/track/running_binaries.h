#pragma once

#include "daemon/track/binary_source.h"
#include "daemon/track/mounts.h"

namespace op {

/// The binaries of running processes, reached through /proc.
class running_binaries final : public binary_source {
public:
    /// `has_monotonic_clock` tells whether the records' times are CLOCK_MONOTONIC.
    running_binaries(const system_view& system, const std::string& session_dir, bool has_monotonic_clock);

    found_binary open(const mapping_record& mapped, std::optional<u64> mapped_at) override;
    found_binary read_vdso(const mapping_record& mapped) override;
    bool files_can_change() const override { return true; }

private:
    bool changed_since(int file, u64 mapped_at) const;

    system_view system_;
    mounts mounts_;
    bool has_monotonic_clock_;
};

/// The vDSO of the running kernel, as this process has it. Empty if `mapped` is that of another word size.
std::string own_vdso_like(const mapping_record& mapped);
/// The image of a vDSO with these bytes; nothing unless they are ELF.
std::optional<image> describe_vdso(const std::string& bytes);

} // namespace op
