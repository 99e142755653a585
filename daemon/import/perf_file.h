#pragma once

#include "daemon/import/perf_header.h"
#include "daemon/import/perf_input.h"
#include "daemon/import/record_stream.h"

namespace op {

/// A perf.data in file, pipe or folder form, compressed or not.
class perf_file {
public:
    /// Reads the header. Throws, with the cause, if that is damaged or tells of something that cannot be
    /// imported.
    explicit perf_file(perf_input input);

    const perf_input& input() const { return input_; }
    const perf_header& header() const { return header_; }

    /// Passes on the bytes of every record, in the same order at each call. The files of the folder form are
    /// merged by time, and get the FINISHED_ROUND records that they lack. `activity` is the word that the
    /// progress line shows.
    void read_records(const char* activity, const std::function<void(std::string_view)>& receive);
    /// After read_records(): whether perf never finished the file, so that its end is missing.
    bool is_unfinished() const { return is_unfinished_; }

private:
    void check_within_file(u64 offset, u64 size) const;
    std::string read_section(byte_reader& descriptors) const;
    void read_piped_header(const record_range& records);
    void read_file_header(byte_reader in);
    void read_features(u64 present, u64 table_offset);

    perf_input input_;
    perf_header header_;
    std::vector<record_range> ranges_; ///< one for each file
    bool is_unfinished_ = false;
};

} // namespace op
