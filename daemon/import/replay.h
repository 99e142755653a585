#pragma once

#include "daemon/import/import.h"
#include "daemon/import/kernel_symbols.h"
#include "daemon/import/survey.h"
#include "libutil++/os/folder.h"

namespace op {

struct replay_plan {
    const import_request& request;
    const kernel_symbols* given_symbols; ///< null without --kallsyms
    i64 end;                             ///< the wall-clock time of the last record
    std::function<folder()> open_session;
};

/// Sends a recording's records through the collector's pipeline, in order of time, and adds its samples to a
/// session. Returns a sentence for each thing that it found missing on the way.
strings replay_recording(perf_file& file, const recording_survey& survey, const replay_plan& plan);

} // namespace op
