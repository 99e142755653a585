#pragma once

#include "daemon/jit/jit_table.h"
#include "daemon/system/system_view.h"
#include "daemon/track/process.h"

#include <deque>

namespace op {

constexpr u64 largest_jit_file = 256 << 20;

/// One process's anonymous code, named from its perf map or its jitdump. Either is read only if it is
/// a regular file of the process's owner, within the size limit.
class jit_source {
public:
    /// Holds on to the process's /tmp, since a map may be written as the process exits.
    jit_source(const system_view& system, const process& owner, bool monotonic_clock);

    live_image& image_covering(runtime_address start, runtime_address end);
    live_image& image() { return *image_; }
    void use_dump(unique_fd file);
    /// A dump has times, and its writer may buffer. Its samples should wait as long as they can.
    bool prefers_delay() const { return dump_ && timed_; }

    /// The process will write no more, so a map's last line counts even without its newline.
    void note_writer_ended();
    /// After the last take_symbols(). An open file would keep its file system from being unmounted.
    void close_files();
    /// Reads what the file has gained, once in each pass.
    void catch_up(u64 pass);
    /// Calls must come in order of time.
    jit_address sample(runtime_address address, u64 time);
    std::vector<saved_symbol> take_symbols();
    u64 functions_so_far() const { return table_.functions_so_far(); }

private:
    void read_owner();
    bool accept(int fd, std::string_view name);
    void read_map();
    void read_dump();

    system_view system_;
    i32 task_;
    image_pointer image_;
    std::optional<uid_t> owner_;
    std::string map_name_;
    i64 started_ = 0;
    unique_fd tmp_, dump_;
    bool timed_;
    bool refused_ = false;
    bool writer_ended_ = false;
    u64 map_position_ = 0;
    std::string map_tail_; ///< the bytes before that position, to notice a map that was written anew
    jitdump_parser parser_;
    std::deque<jit_function> announced_; ///< from the dump, and later than the samples so far
    jit_table table_;
    u64 last_pass_ = 0;
};

} // namespace op
