#pragma once

#include "libutil++/os/file.h"

/// The copies that perf record keeps, and perf archive packs, under $PERF_BUILDID_DIR or ~/.debug.
namespace op {

/// Old perf pads build-ids to 20 bytes.
bool is_same_build_id(std::string recorded, std::string found);

/// The binary or vDSO with this build-id, which has been checked.
unique_fd open_cached_binary(const std::string& build_id);
/// The copy of /proc/kallsyms, from any boot, of the kernel with this build-id; empty if there is none.
std::string cached_kallsyms_path(const std::string& build_id);

} // namespace op
