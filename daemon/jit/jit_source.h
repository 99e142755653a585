#pragma once

#include "daemon/jit/jit_table.h"
#include "daemon/system/system_view.h"

#include <deque>

namespace op {

/// The tasks through which a process's /tmp and its owner may be found in /proc.
struct jit_process {
    i32 pid;
    i32 live_thread;
    i32 parent;
};

/// The names of one process's anonymous code, from its /tmp/perf-PID.map or its jitdump. Either is read only
/// if it is a regular file of the process's owner, within the size limit. Only the thread that drains the
/// rings uses it.
class jit_source {
public:
    /// Holds on to the process's /tmp, since a map may be written as the process exits.
    jit_source(const system_view& system, const jit_process& owner, bool has_monotonic_clock);
    /// For a forked child: takes over the parent's first `functions`, and those announced before the fork.
    void inherit(const jit_source& parent, u64 functions, u64 fork_time);
    void use_dump(unique_fd file);

    /// The image as a session is to store it, with any problem so far.
    const image& description() const { return description_; }
    void note_sampled_mapping(runtime_address start, runtime_address end);
    /// A dump has times, and its writer may buffer. Its samples should wait as long as they can.
    bool prefers_delay() const { return dump_ && times_are_comparable_; }
    u64 functions_so_far() const { return table_.functions_so_far(); }

    /// Reads what the file has gained, once in each pass.
    void catch_up(u64 pass);
    /// The location to count. Calls must come in order of time.
    jit_address sample(runtime_address address, u64 time);
    /// The functions that were sampled since the last call.
    std::vector<saved_symbol> take_symbols();

    /// The process will write no more, so a map's last line counts even without its newline.
    void note_writer_ended();
    /// After the last take_symbols(). An open file would keep its file system from being unmounted.
    void close_files();

private:
    void open_tmp(const jit_process& owner);
    void read_owner();
    bool accept(int file, std::string_view name);
    void read_map();
    bool read_piece_of_map(int file, u64 size, u64 written_at);
    void read_dump();

    system_view system_;
    image description_;
    i32 task_ = 0; ///< through which /proc is read
    i64 started_;  ///< the process's wall-clock start; 0 if it is not known
    std::optional<uid_t> owner_;
    bool times_are_comparable_; ///< those of the samples and of the file
    bool has_given_up_ = false; ///< the file can no longer be followed
    bool writer_ended_ = false;
    u64 last_pass_ = 0;
    jit_table table_;

    unique_fd tmp_;
    std::string map_name_;
    u64 map_position_ = 0;
    std::string map_tail_; ///< the bytes before that position, to notice a map that was written anew

    unique_fd dump_;
    jitdump_parser parser_;
    std::deque<jit_function> announced_; ///< in the dump, for later than the samples so far
};

} // namespace op
