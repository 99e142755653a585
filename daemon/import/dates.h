#pragma once

#include "daemon/import/survey.h"

namespace op {

/// Where a recording lies on the wall clock. The times in perf's records count from the boot, and only perf
/// record -k writes down when that was.
struct recording_date {
    i64 end = 0;                      ///< the wall-clock time of the last record
    std::optional<std::string> doubt; ///< if that is only a guess, a sentence with the reason and the cure
};
recording_date date_recording(const surveyed_recording& recording);

/// --switch-output and --timestamp-filename end a file's name with the local time of its last write.
std::optional<i64> time_in_name(std::string_view path);
/// When perf finished the recording: by its name, which survives a copy, or else by its modification time.
i64 time_of_last_write(const perf_input& input);

} // namespace op
