#pragma once

#include "daemon/jit/hotspot.h"
#include "daemon/jit/jit_cfi_cache.h"

namespace op {

class image_registry;
struct process;

/// Finds out whether one process runs a HotSpot JVM whose compiled methods have no frame records. The frame
/// pointer then belongs to some outer frame, and following it would pass over callers unnoticed. Only the
/// thread that drains the rings uses it.
class jvm_watcher {
public:
    /// For a frame in JIT code: null if its frame pointer may be followed, or else a rule that ends the
    /// stack.
    const unwind_rule* objection_to_fp(const process& owner, const jit_visit& frame,
                                       const system_view& system, image_registry& images);

private:
    void start_reading(const process& owner, const system_view& system, image_registry& images);

    std::optional<hotspot_frames> known_;
    std::shared_ptr<file_call<std::optional<hotspot_frames>>> reading_;
    u64 next_attempt_ = 0; ///< in the time of samples
    u64 delay_ = 0;        ///< before the attempt after that
};

} // namespace op
