#include "daemon/import/perf_file.h"

#include "daemon/import/perf_format.h"
#include "libutil++/os/progress.h"

#include <deque>
#include <queue>

namespace op {
namespace {

/// Both forms start with the magic number and the size of the header. The pipe's header ends there.
constexpr size_t pipe_header_size = 2 * sizeof(u64);
constexpr size_t file_header_size = 104;
/// The header points at each of its sections with an offset and a size.
constexpr size_t section_descriptor_size = 2 * sizeof(u64);

bool is_pipe_header(std::string_view start)
{
    return start.size() >= pipe_header_size &&
           byte_reader(start).skip(sizeof(u64)).get<u64>() == pipe_header_size;
}

/// The next record of one of the files that are being merged.
struct next_in_stream {
    u64 time;
    size_t stream;
    std::string_view bytes;

    bool operator>(const next_in_stream& other) const
    {
        return std::tie(time, stream) > std::tie(other.time, other.stream);
    }
};

} // namespace

perf_file::perf_file(perf_input input) : input_(std::move(input))
{
    const int fd = input_.main.get();
    const std::string start = read_at(fd, 0, file_header_size);
    if (is_pipe_header(start))
        read_piped_header({fd, pipe_header_size, size_of(fd)});
    else if (start.size() == file_header_size)
        read_file_header(byte_reader(start));
    else
        fail("it is truncated inside its header; copy it again");
    if (header_.has_data_files && input_.data_files.empty())
        fail("it was recorded with --threads, so its samples are in data.0 and so on; give the folder that "
             "holds them all");
    for (const unique_fd& file : input_.data_files)
        ranges_.push_back({file.get(), 0, size_of(file.get())});
}

/// This reads the whole recording: with --tail-synthesize and --overwrite, even the events are described only
/// after their samples.
void perf_file::read_piped_header(const record_range& records)
{
    ranges_.push_back(records);
    read_records("reading", [&](std::string_view bytes) { header_.add_record(record::from(bytes)); });
}

void perf_file::check_within_file(u64 offset, u64 size) const
{
    const u64 length = size_of(input_.main.get());
    if (offset > length || size > length - offset)
        fail("it is truncated: it has {} bytes, and describes data up to {}; copy it again", length,
             offset + size);
}

/// Takes the next section descriptor, and returns the bytes that it points at.
std::string perf_file::read_section(byte_reader& descriptors) const
{
    constexpr u64 largest_section_mb = 64;
    const u64 offset = descriptors.get<u64>();
    const u64 size = descriptors.get<u64>();
    check_within_file(offset, size);
    if (size > largest_section_mb << 20)
        fail("a section of its header is larger than the limit of {} MB", largest_section_mb);
    return read_at(input_.main.get(), offset, static_cast<size_t>(size));
}

void perf_file::read_file_header(byte_reader in)
{
    // Each entry of the attr section is a perf_event_attr and the descriptor of that event's ids.
    const u64 entry_size = in.skip(pipe_header_size).get<u64>();
    const std::string attr_section = read_section(in);
    if (entry_size < PERF_ATTR_SIZE_VER0 + section_descriptor_size)
        fail("it is damaged: its header describes no events");
    for (byte_reader entries(attr_section); !entries.done();) {
        const byte_reader attr = entries.part(entry_size - section_descriptor_size);
        header_.add_event(attr, read_section(entries));
    }

    const u64 data_start = in.get<u64>();
    const u64 data_size = in.get<u64>();
    in.skip(section_descriptor_size); // the event types, which perf no longer writes
    const u64 features_present = in.get<u64>();
    check_within_file(data_start, data_size);
    const int fd = input_.main.get();
    is_unfinished_ = data_size == 0; // perf writes the size and the features when it ends
    if (is_unfinished_) {
        ranges_.push_back({.fd = fd, .start = data_start, .end = size_of(fd)});
        return;
    }
    const u64 data_end = data_start + data_size;
    ranges_.push_back({.fd = fd, .start = data_start, .end = data_end, .has_stated_end = true});
    read_features(features_present, data_end);
}

/// The table has a section descriptor for each bit that is set in `present`.
void perf_file::read_features(u64 present, u64 table_offset)
{
    constexpr size_t most_features = 64;
    const std::string table =
        read_at(input_.main.get(), table_offset, most_features * section_descriptor_size);
    byte_reader descriptors(table);
    for (u64 bit = 0; bit < most_features; ++bit) {
        if ((present >> bit & 1) == 0)
            continue;
        if (descriptors.left() < section_descriptor_size)
            fail("it is truncated after its samples; copy it again");
        header_.add_feature(perf_format::feature_id{bit}, read_section(descriptors));
    }
}

void perf_file::read_records(const char* activity, const std::function<void(std::string_view)>& receive)
{
    // Each file of the folder form holds one perf ring, whose records are out of order by a few places at
    // most.
    constexpr u64 records_in_a_round = 1024;
    const std::string finished_round = perf_format::make_record(perf_format::finished_round, 0, "");
    const bool is_merged = ranges_.size() > 1;
    std::deque<record_stream> streams(ranges_.begin(), ranges_.end());
    std::priority_queue<next_in_stream, std::vector<next_in_stream>, std::greater<>> oldest_first;
    u64 bytes_done = 0;
    u64 bytes_in_all = 0;
    const auto queue_next_of = [&](size_t number) {
        record_stream& stream = streams[number];
        const u64 read_before = stream.bytes_read();
        const std::string_view bytes = stream.next();
        if (!bytes.empty())
            oldest_first.push({is_merged ? header_.time_of(record::from(bytes)) : 0, number, bytes});
        bytes_done += stream.bytes_read() - read_before;
        is_unfinished_ = is_unfinished_ || stream.was_cut();
    };
    for (size_t number = 0; number < streams.size(); ++number) {
        bytes_in_all += ranges_[number].end - ranges_[number].start;
        queue_next_of(number);
    }
    progress reading(activity);
    for (u64 count = 1; !oldest_first.empty(); ++count) {
        const next_in_stream oldest = oldest_first.top();
        oldest_first.pop();
        receive(oldest.bytes);
        queue_next_of(oldest.stream);
        if (count % records_in_a_round != 0)
            continue;
        reading.show(bytes_done, bytes_in_all);
        if (is_merged)
            receive(finished_round);
    }
}

} // namespace op
