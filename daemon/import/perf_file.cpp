#include "daemon/import/perf_file.h"

#include "daemon/import/perf_format.h"
#include "libutil++/os/progress.h"

#include <deque>
#include <queue>

namespace op {

perf_file::perf_file(perf_input input) : input_(std::move(input))
{
    constexpr size_t pipe_header_size = 16, file_header_size = 104;
    const int fd = input_.main.get();
    const std::string start = read_at(fd, 0, file_header_size);
    if (start.size() >= pipe_header_size && byte_reader(start).skip(8).get<u64>() == pipe_header_size)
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

/// With --tail-synthesize and --overwrite, even the events are described only after their samples.
void perf_file::read_piped_header(const record_range& range)
{
    ranges_.push_back(range);
    read_records("reading", [&](std::string_view bytes) { header_.add_record(record::from(bytes)); });
}

void perf_file::check_within_file(u64 offset, u64 size) const
{
    const u64 length = size_of(input_.main.get());
    if (offset > length || size > length - offset)
        fail("it is truncated: it has {} bytes, and describes data up to {}; copy it again", length,
             offset + size);
}

std::string perf_file::section_at(byte_reader& place) const
{
    constexpr u64 largest_section = 64 << 20;
    const u64 offset = place.get<u64>(), size = place.get<u64>();
    check_within_file(offset, size);
    if (size > largest_section)
        fail("a section of its header is larger than the limit of {} MB", largest_section >> 20);
    return read_at(input_.main.get(), offset, static_cast<size_t>(size));
}

void perf_file::read_file_header(byte_reader in)
{
    constexpr size_t place_size = 16; // an offset and a size
    const int fd = input_.main.get();
    const u64 entry_size = in.skip(16).get<u64>();
    const std::string entries = section_at(in);
    if (entry_size < PERF_ATTR_SIZE_VER0 + place_size)
        fail("it is damaged: its header describes no events");
    for (byte_reader list(entries); !list.done();) {
        const byte_reader attr = list.part(entry_size - place_size);
        header_.add_event(attr, section_at(list));
    }
    const u64 start = in.get<u64>(), size = in.get<u64>(), features = in.skip(place_size).get<u64>();
    check_within_file(start, size);
    unfinished_ = size == 0; // perf fills that in last
    ranges_.push_back({fd, start, unfinished_ ? size_of(fd) : start + size, !unfinished_});
    if (unfinished_)
        return;
    const std::string table = read_at(fd, start + size, 64 * place_size);
    byte_reader places(table);
    for (u64 number = 0; number < 64; ++number) {
        if ((features >> number & 1) == 0)
            continue;
        if (places.left() < place_size)
            fail("it is truncated after its samples; copy it again");
        header_.add_feature(number, section_at(places));
    }
}

void perf_file::read_records(const char* activity, const std::function<void(std::string_view)>& receive)
{
    // Each file of the folder form holds one ring, whose records are out of order by a few places at most.
    constexpr u64 records_in_a_round = 1024;
    const std::string end_of_round = byte_writer()
                                         .put<u32>(perf_format::finished_round)
                                         .put<u16>(0)
                                         .put<u16>(sizeof(perf_event_header))
                                         .data;
    const bool is_merged = ranges_.size() > 1;
    std::deque<record_stream> streams(ranges_.begin(), ranges_.end());
    using head = std::tuple<u64, size_t, std::string_view>; // the time, the stream, and its next record
    std::priority_queue<head, std::vector<head>, std::greater<>> heads;
    u64 done = 0, total = 0;
    const auto advance = [&](size_t number) {
        record_stream& stream = streams[number];
        const u64 before = stream.bytes_read();
        if (const std::string_view bytes = stream.next(); !bytes.empty())
            heads.emplace(is_merged ? header_.time_of(record::from(bytes)) : 0, number, bytes);
        done += stream.bytes_read() - before;
        unfinished_ = unfinished_ || stream.was_cut();
    };
    for (size_t number = 0; number < streams.size(); ++number) {
        total += ranges_[number].end - ranges_[number].start;
        advance(number);
    }
    progress reading(activity);
    for (u64 count = 1; !heads.empty(); ++count) {
        const auto [time, number, bytes] = heads.top();
        heads.pop();
        receive(bytes);
        advance(number);
        if (count % records_in_a_round != 0)
            continue;
        reading.show(done, total);
        if (is_merged)
            receive(end_of_round);
    }
}

} // namespace op
