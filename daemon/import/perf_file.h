#pragma once

#include "daemon/source/records.h"
#include "libop/recording_info.h"
#include "libutil++/os/progress.h"
#include "libutil++/zstd.h"

#include <functional>

namespace op {

struct recorded_event {
    perf_event_attr attr{};
    record_layout layout;
    std::string name;
};

/// What a recording says about itself. In pipe form this grows as the first records are read.
struct perf_header {
    std::vector<recorded_event> events;
    std::map<u64, u32> event_of_id;
    std::map<std::string, std::string, std::less<>> build_ids; ///< by path
    recording_info machine;
    std::optional<i64> wall_offset; ///< from the records' clock to the wall clock
    u64 last_time = 0;

    void add_event(byte_reader attr, std::string_view ids);
    void add_feature(u64 number, std::string_view bytes);
    void add_build_id(const record& r);
};

[[noreturn]] void refuse_hardware_trace();

/// Reads perf.data, in file or pipe form, compressed or not. Throws, with the cause, on anything else.
class perf_file {
public:
    explicit perf_file(int fd);

    const perf_header& header() const { return header_; }
    /// Passes on the kernel's records as they are stored, and an empty view at the end of each round.
    void read_records(const std::function<void(std::string_view)>& receive);
    /// Whether the writer never finished it, so that its end is missing.
    bool is_unfinished() const { return unfinished_; }

private:
    std::string section_at(byte_reader& place) const;
    void read_file_header(byte_reader in);
    std::string_view peek(size_t size);
    void skip(u64 size);
    void dispatch(std::string_view whole, const std::function<void(std::string_view)>& receive);

    int fd_;
    perf_header header_;
    u64 left_ = UINT64_MAX; ///< of the data section
    bool unfinished_ = false;
    std::string buffer_;
    size_t used_ = 0;
    zstd_stream compressed_;
    std::string expanded_;
};

} // namespace op
