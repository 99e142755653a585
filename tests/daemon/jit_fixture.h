#pragma once

#include "daemon/jit/jit_source.h"
#include "tests/fixtures.h"

#include <fstream>

/// A hand-laid process with JIT code, for tests and the fuzzer.
namespace op {

inline std::string laid_map_line(u64 start, u64 size, std::string_view name)
{
    return strf("{:x} {:x} {}\n", start, size, name);
}

inline std::string laid_dump_header(u64 flags = 0)
{
    byte_writer out;
    out.put<u32>(0x4a695444).put<u32>(1).put<u32>(40);
    return out.raw(std::string(20, '\0')).put(flags).data;
}

inline std::string laid_dump_record(u32 type, u64 time, const std::string& body)
{
    return byte_writer().put(type).put(static_cast<u32>(16 + body.size())).put(time).data + body;
}

inline std::string laid_code_record(u64 time, u64 start, u64 size, std::string_view name)
{
    byte_writer out;
    out.put<u64>(0).put(start).put(start).put(size).put<u64>(0).raw(name).put<u8>(0);
    return laid_dump_record(0, time, out.data + std::string(static_cast<size_t>(size), 'c'));
}

inline std::string laid_move_record(u64 time, u64 from, u64 to, u64 size)
{
    return laid_dump_record(1, time,
                            byte_writer().put<u64>(0).put(to).put(from).put(to).put(size).put<u64>(0).data);
}

/// `header_size` bytes of the data are an .eh_frame_hdr.
inline std::string laid_unwinding_record(const std::string& data, u64 header_size)
{
    return laid_dump_record(4, 0,
                            byte_writer().put<u64>(data.size()).put(header_size).put<u64>(0).raw(data).data);
}

/// Line n + 1 is at byte n. Only the first row spells out the file's name.
inline std::string laid_lines_record(u64 start, u32 lines, std::string_view file)
{
    byte_writer out;
    out.put(start).put<u64>(lines);
    for (u32 row = 0; row < lines; ++row)
        out.put(start + row).put(row + 1).put<u32>(0).raw(row == 0 ? file : "\xff").put<u8>(0);
    return laid_dump_record(2, 0, out.data);
}

/// So small that a few functions make the index forget, and that a round takes many calls.
inline jit_limits tight_jit_limits()
{
    return {.indexed_ranges = {16, 32}, .sampled_functions = {16, 32}, .work_of_a_call = 50};
}

/// Has its own /proc entry and /tmp below `place`. File calls run inline, unless the thread has a patience.
class laid_jit {
public:
    laid_jit(const scratch& place, const std::shared_ptr<jit_budget>& budget, i32 pid = 7,
             jit_inheritance inherited = {})
        : root_(laid_task(place, pid)), pid_(pid), interval_(1, budget->limits),
          source(system_view(place.path()), {pid, pid, 1}, true, budget, std::move(inherited))
    {
    }

    std::string path_of(bool is_dump) const
    {
        return is_dump ? root_ + "/tmp/jit.dump" : strf("{}/tmp/perf-{}.map", root_, pid_);
    }
    /// A dump is announced with its first bytes.
    void append(bool is_dump, std::string_view bytes)
    {
        const std::string path = path_of(is_dump);
        const bool is_new = !path_exists(path);
        std::ofstream(path, std::ios::app) << bytes;
        if (is_new)
            chmod(path.c_str(), 0644);
        if (is_new && is_dump)
            source.use_dump(start_file_call(0, [=] { return opened_file{adopt_file(open_regular(path))}; }),
                            "/tmp/jit.dump");
    }

    /// Lets the source do all that it can for the frames so far.
    void finish()
    {
        source.hurry();
        do
            source.advance(interval_, 0);
        while (source.is_busy() && source.wait());
    }
    /// Where the oldest frame is to be counted.
    jit_address take_location(u64 address) { return {runtime_address(address), source.take_answer()}; }
    /// The symbol that a report would find there, or null.
    const saved_symbol* symbol_at(jit_address location)
    {
        for (saved_symbol& saved : source.take_symbols())
            symbols.try_emplace(saved.function.start.value, std::move(saved));
        const auto next = symbols.upper_bound(location.symbol_address().value);
        if (next == symbols.begin() || !std::prev(next)->second.function.contains(location.symbol_address()))
            return nullptr;
        return &std::prev(next)->second;
    }
    /// Empty if it has none.
    std::string name_at(jit_address location)
    {
        const saved_symbol* found = symbol_at(location);
        return found ? found->function.name : "";
    }
    std::vector<jit_address> sample(const std::vector<u64>& addresses, u64 time)
    {
        for (const u64 address : addresses)
            source.ask(runtime_address(address), time);
        finish();
        std::vector<jit_address> locations;
        for (const u64 address : addresses)
            locations.push_back(take_location(address));
        return locations;
    }
    strings names_at(const std::vector<u64>& addresses, u64 time)
    {
        strings names;
        for (const jit_address location : sample(addresses, time))
            names.push_back(name_at(location));
        return names;
    }
    void next_interval()
    {
        source.end_interval();
        interval_ = jit_interval(interval_.number + 1, source.limits());
    }
    void use_interval(const jit_interval& shared) { interval_ = shared; }
    const jit_interval& interval() const { return interval_; }

private:
    static std::string laid_task(const scratch& place, i32 pid)
    {
        std::string root = strf("{}/proc/{}/root", place.path(), pid);
        std::filesystem::remove_all(root);
        std::filesystem::create_directories(root + "/tmp");
        chmod((root + "/tmp").c_str(), 0755);
        std::ofstream(root + "/../status") << strf("Tgid:\t{}\nUid:\t{}\t{}\n", pid, getuid(), geteuid());
        return root;
    }

    std::string root_;
    i32 pid_;
    jit_interval interval_;

public:
    jit_source source;
    std::map<u64, saved_symbol> symbols; ///< of all intervals so far
};

} // namespace op
