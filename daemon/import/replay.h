#pragma once

#include "daemon/import/import.h"
#include "daemon/import/kernel_symbols.h"
#include "daemon/import/survey.h"
#include "libutil++/os/folder.h"

namespace op {

struct replay_plan {
    const import_request& request;
    kallsyms_files& kallsyms;
    i64 end; ///< the wall-clock time of the last record
    std::function<folder()> open_session;
};

/// Sends a recording's records through the collector's pipeline, in order of time, and adds its samples to a
/// session. Returns a sentence for each thing that it found missing on the way.
strings replay_recording(surveyed_recording& recording, const replay_plan& plan);

} // namespace op
