#pragma once

#include "daemon/import/perf_header.h"
#include "daemon/import/perf_input.h"
#include "daemon/import/record_stream.h"

namespace op {

/// A perf.data in file, pipe or folder form, compressed or not.
class perf_file {
public:
    /// Throws, with the cause, if the header is damaged, or tells of something that cannot be imported.
    explicit perf_file(perf_input input);

    const perf_input& input() const { return input_; }
    const perf_header& header() const { return header_; }

    /// Passes on every record, perf's own too, in the same order at each call. The files of the folder form
    /// are merged by time, and given the ends of rounds, which they lack.
    void read_records(const char* activity, const std::function<void(std::string_view)>& receive);
    /// After read_records(): whether the writer never finished it, so that its end is missing.
    bool is_unfinished() const { return unfinished_; }

private:
    void check_within_file(u64 offset, u64 size) const;
    std::string section_at(byte_reader& place) const;
    void read_file_header(byte_reader in);
    void read_piped_header(const record_range& range);

    perf_input input_;
    perf_header header_;
    std::vector<record_range> ranges_;
    bool unfinished_ = false;
};

} // namespace op
