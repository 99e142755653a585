#pragma once

#include "daemon/count/converter.h"
#include "daemon/track/running_binaries.h"
#include "libop/session/session_reader.h"
#include "libop/session/session_writer.h"
#include "libutil++/os/process.h"

#include <filesystem>

#include <fcntl.h>
#include <unistd.h>

/// Hand-laid input for tests, fuzzers and benchmarks.
namespace op {

/// A folder that is removed with this object.
class scratch {
public:
    scratch() : path_(std::filesystem::temp_directory_path() / "opsuite-XXXXXX")
    {
        if (!mkdtemp(path_.data()))
            fail_errno("cannot create", path_);
    }
    scratch(const scratch&) = delete;
    scratch& operator=(const scratch&) = delete;
    ~scratch()
    {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    const std::string& path() const { return path_; }
    folder open() const { return folder::open(path_); }
    void write(const std::string& name, std::string_view bytes) const
    {
        write_all(open().create_below(name).get(), bytes, name);
    }
    /// Keeps the file's inode if it exists, so that descriptors that are open see the change.
    void overwrite(const std::string& name, std::string_view bytes) const
    {
        const unique_fd file(::open((path_ + "/" + name).c_str(), O_WRONLY | O_CLOEXEC));
        if (!file)
            return write(name, bytes);
        write_all(file.get(), bytes, name);
        if (ftruncate(file.get(), static_cast<off_t>(bytes.size())) != 0)
            fail_errno("cannot shorten", name);
    }

private:
    std::string path_;
};

inline std::string output_of(const std::string& command)
{
    const std::unique_ptr<FILE, decltype(&pclose)> pipe(popen(command.c_str(), "r"), pclose);
    return read_all(fileno(pipe.get()), command, 1 << 28);
}

inline const record_layout test_layout{
    PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME, 0, 0, 0, true, true};

/// The kernel's side of a ring. Like a 32-bit kernel's, its head restarts after 4 GB.
struct laid_ring {
    static constexpr size_t page = 4096;
    std::vector<u64> memory;
    std::span<char> all{reinterpret_cast<char*>(memory.data()), 8 * memory.size()};
    perf_event_mmap_page* control = reinterpret_cast<perf_event_mmap_page*>(memory.data());
    ring reader;

    laid_ring() : laid_ring(page, test_layout) {}
    laid_ring(size_t size, const record_layout& layout)
        : memory((page + size) / 8), reader(started(), page, layout)
    {
    }
    std::span<char> started()
    {
        control->data_head = control->data_tail = UINT32_MAX - 47;
        return all;
    }
    void write(std::string_view bytes)
    {
        const std::span<char> data = all.subspan(page);
        const auto at = static_cast<size_t>(control->data_head % data.size());
        bytes.substr(bytes.copy(&data[at], data.size() - at)).copy(data.data(), data.size());
        control->data_head = (control->data_head + bytes.size()) & UINT32_MAX;
    }
};

inline std::string laid_record(u32 type, u16 misc, std::string body)
{
    body.resize((body.size() + 7) / 8 * 8);
    return byte_writer().put(type).put(misc).put(static_cast<u16>(body.size() + 8)).raw(body).data;
}

inline std::string sample_bytes(i32 pid, u64 ip, u64 time = 0, u16 mode = PERF_RECORD_MISC_USER)
{
    return laid_record(PERF_RECORD_SAMPLE, mode, byte_writer().put(ip).put(pid).put(pid).put(time).data);
}

inline std::string with_trailer(std::string body)
{
    body.resize((body.size() + 8) / 8 * 8 + 16);
    return body;
}

inline std::string mapping_bytes(i32 pid, u64 start, u64 size, u64 offset, std::string_view name)
{
    return laid_record(
        PERF_RECORD_MMAP, PERF_RECORD_MISC_USER,
        with_trailer(byte_writer().put(pid).put(pid).put(start).put(size).put(offset).raw(name).data));
}

inline std::string exec_bytes(i32 pid, std::string_view name)
{
    return laid_record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
                       with_trailer(byte_writer().put(pid).put(pid).raw(name).data));
}

/// FORK or EXIT.
inline std::string task_bytes(u32 type, i32 pid, i32 tid, i32 parent)
{
    return laid_record(type, 0, with_trailer(byte_writer().put(pid).put(parent).put(tid).put(parent).data));
}

/// For a converter whose mappings are hand-laid, and name no real files.
inline binary_source& no_binaries()
{
    static running_binaries none(system_view::none(), "", false);
    return none;
}

inline recording_info test_info()
{
    return {.host = "board",
            .events = {{.name = "cpu-clock",
                        .description = "time",
                        .count = 1'000'000,
                        .unit = value_unit::nanoseconds}},
            .callgraph_depth = 8};
}

/// Ten seconds in which each of `places` addresses, which depend on `number`, has two samples and a stack.
inline interval test_interval(u64 number, u64 places, u64 images = 3)
{
    interval made{
        {static_cast<i64>(number + 100) * 10 * second, static_cast<i64>(number + 101) * 10 * second}};
    sample_set& s = made.samples;
    const tally two = test_info().events[0].tally_of(2);
    const u32 where = s.contexts.add({0, label_set().set(label_key::executable, "/bin/app")});
    for (u64 i = 0; i < places; ++i) {
        const u32 holder = s.image_number({image_kind::module, strf("module{}", i % images)});
        const u64 offset = hash_pair(number % 16, i) % 100'000;
        s.images[holder].counts.add(where, offset, two);
        s.images[holder].symbols[0] = {{link_address(0), 100'000, "work"}};
        s.stack_counts.add(where,
                           s.stacks.child(s.stacks.child(0, s.frames.add({0, file_offset(1)})),
                                          s.frames.add({holder, file_offset(offset)})),
                           two);
    }
    return made;
}

} // namespace op
