#pragma once

#include "daemon/system/system_view.h"
#include "libutil++/elf/elf_file.h"

namespace op {

/// Which of a running HotSpot JVM's generated code has frame records.
struct hotspot_frames {
    bool compiled_code_has_records = false; ///< -XX:+PreserveFramePointer
    runtime_address interpreter_start, interpreter_end;
    runtime_address return_to_call_stub; ///< C++ code calls a Java method through that stub

    /// `address` is that of an interrupted instruction, or of the last byte of a call.
    bool has_frame_record_at(runtime_address address) const;
};

/// Reads the tables that libjvm.so exports for debuggers. `bias` is the run-time address of its code minus
/// the file offset. Gives nothing if the JVM is still starting, or its memory cannot be read. It belongs in a
/// file call.
std::optional<hotspot_frames> read_hotspot_frames(const elf_file& libjvm, u64 bias, const system_view& system,
                                                  i32 task);

} // namespace op
