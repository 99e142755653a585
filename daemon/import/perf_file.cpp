#include "daemon/import/perf_file.h"

#include "libutil++/os/file.h"

#include <unistd.h>

namespace op {
namespace {

constexpr u64 largest_header_section = 64 << 20;
constexpr u64 pipe_header_size = 16;
enum : u32 {
    record_attr = 64,
    record_tracing_data = 66,
    record_build_id = 67,
    record_round = 68,
    record_trace_info = 70,
    record_trace = 71,
    record_feature = 80,
    record_compressed = 81,
    record_compressed_padded = 83
};

size_t record_size_in(std::string_view bytes)
{
    const u16 size = byte_reader(bytes).skip(6).get<u16>();
    if (size < sizeof(perf_event_header))
        fail("it is damaged: a record is shorter than its header");
    return size;
}

} // namespace

perf_file::perf_file(int fd) : fd_(fd)
{
    const std::string_view start = peek(16);
    if (start.starts_with("2ELIFREP") || std::endian::native != std::endian::little)
        fail("it is big-endian, or this machine is, which is not supported; report it with perf");
    if (start.starts_with("PERFFILE"))
        fail(
            "it has perf's first format, from before Linux 3.4, which is not supported; report it with perf");
    if (!start.starts_with("PERFILE2"))
        fail("it is {}; give the perf.data that perf record wrote",
             start.empty() ? "empty" : "not a perf recording");
    if (start.size() == 16 && byte_reader(start).skip(8).get<u64>() == pipe_header_size) {
        skip(pipe_header_size);
        return;
    }
    if (lseek(fd_, 0, SEEK_CUR) < 0)
        fail("it is in file form, which cannot be read from a pipe; give its path");
    constexpr size_t file_header_size = 104;
    if (peek(file_header_size).size() < file_header_size)
        fail("it is truncated inside its header; copy it again");
    read_file_header(byte_reader(peek(file_header_size)));
}

std::string perf_file::section_at(byte_reader& place) const
{
    const u64 offset = place.get<u64>(), size = place.get<u64>();
    if (offset > size_of(fd_) || size > size_of(fd_) - offset)
        fail("it is truncated: it has {} bytes, and describes data up to {}; copy it again", size_of(fd_),
             offset + size);
    if (size > largest_header_section)
        fail("a section of its header is larger than the limit of {} MB", largest_header_section >> 20);
    return read_at(fd_, offset, static_cast<size_t>(size));
}

void perf_file::read_file_header(byte_reader in)
{
    const u64 entry_size = in.skip(16).get<u64>();
    const std::string entries = section_at(in);
    if (entry_size < PERF_ATTR_SIZE_VER0 + 16)
        fail("it is damaged: its header describes no events");
    for (byte_reader list(entries); !list.done();) {
        const byte_reader attr = list.part(entry_size - 16);
        header_.add_event(attr, section_at(list));
    }
    const u64 start = in.get<u64>(), size = in.get<u64>(), features = in.skip(16).get<u64>();
    if (start > size_of(fd_) || size > size_of(fd_) - start)
        fail("it is truncated: it has {} bytes, and describes data up to {}; copy it again", size_of(fd_),
             start + size);
    unfinished_ = size == 0; // perf fills that in last
    const std::string table = read_at(fd_, start + size, 64 * size_t{16});
    byte_reader places(table);
    for (u64 number = 0; number < 64 && !unfinished_; ++number) {
        if ((features >> number & 1) != 0 && places.left() < 16)
            fail("it is truncated after its samples; copy it again");
        if ((features >> number & 1) != 0)
            header_.add_feature(number, section_at(places));
    }
    buffer_.clear();
    left_ = unfinished_ ? UINT64_MAX : size;
    lseek(fd_, static_cast<off_t>(start), SEEK_SET);
}

/// Shorter only at the end.
std::string_view perf_file::peek(size_t size)
{
    constexpr size_t piece = 1 << 20;
    for (ssize_t got = 1; buffer_.size() - used_ < size && got > 0;) {
        buffer_.erase(0, std::exchange(used_, 0));
        const size_t held = buffer_.size();
        buffer_.resize(held + piece);
        if ((got = TEMP_FAILURE_RETRY(read(fd_, buffer_.data() + held, piece))) < 0)
            fail_errno("it cannot be read");
        buffer_.resize(held + static_cast<size_t>(got));
    }
    return std::string_view(buffer_).substr(used_, static_cast<size_t>(std::min<u64>(size, left_)));
}

void perf_file::skip(u64 size)
{
    for (size_t step = 1; size != 0 && step != 0; size -= step) {
        used_ += step = peek(static_cast<size_t>(std::min<u64>(size, 65536))).size();
        left_ -= left_ == UINT64_MAX ? 0 : step;
    }
}

void perf_file::dispatch(std::string_view whole, const std::function<void(std::string_view)>& receive)
{
    const record r = record::from(whole);
    byte_reader in(r.body);
    if (r.type < record_attr) {
        receive(whole);
    } else if (r.type == record_round) {
        receive({});
    } else if (r.type == record_attr) {
        const u32 stated = byte_reader(r.body).skip(4).get<u32>();
        const byte_reader attr = in.part(stated != 0 ? stated : PERF_ATTR_SIZE_VER0);
        header_.add_event(attr, in.rest());
    } else if (r.type == record_feature) {
        const u64 number = in.get<u64>();
        header_.add_feature(number, in.rest());
    } else if (r.type == record_build_id) {
        header_.add_build_id(r);
    } else if (r.type == record_trace_info || r.type == record_trace) {
        refuse_hardware_trace();
    }
}

void perf_file::read_records(const std::function<void(std::string_view)>& receive)
{
    const u64 total = left_;
    progress importing("importing");
    for (u64 count = 0; !peek(1).empty(); ++count) {
        if (count % 1024 == 0)
            importing.show(total == UINT64_MAX ? count : total - left_, total == UINT64_MAX ? 0 : total);
        const bool has_header = peek(8).size() == 8 && !(unfinished_ && peek(8) == std::string(8, '\0'));
        const size_t size = has_header ? record_size_in(peek(8)) : 0;
        const std::string_view whole = peek(size);
        if (!has_header || whole.size() < size) {
            if (total != UINT64_MAX)
                fail("it is damaged: a record runs past the end of its data");
            unfinished_ = true;
            return;
        }
        const record r = record::from(whole);
        byte_reader in(r.body);
        const u64 trailing = r.type == record_tracing_data ? (u64{in.get<u32>()} + 7) / 8 * 8 : 0;
        if (r.type == record_compressed || r.type == record_compressed_padded) {
            compressed_.feed(r.type == record_compressed ? in.rest() : in.take(in.get<u64>()), expanded_,
                             1 << 30);
            std::string_view rest = expanded_;
            for (; rest.size() >= 8 && rest.size() >= record_size_in(rest);
                 rest.remove_prefix(record_size_in(rest)))
                dispatch(rest.substr(0, record_size_in(rest)), receive);
            expanded_.erase(0, expanded_.size() - rest.size());
        } else {
            dispatch(whole, receive);
        }
        skip(size + trailing);
    }
}

} // namespace op
