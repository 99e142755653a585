#pragma once

#include "libutil++/os/file.h"

/// perf's build-id cache: the copies that perf record keeps under $PERF_BUILDID_DIR or ~/.debug, and that
/// perf archive packs.
namespace op {

/// The cached binary or vDSO with this build-id, which is checked against the file; empty if there is none.
unique_fd open_cached_binary(const std::string& build_id);
/// The cached /proc/kallsyms of the kernel with this build-id; empty if there is none. It may be from any
/// boot of that kernel.
std::string cached_kallsyms_path(const std::string& build_id);

} // namespace op
