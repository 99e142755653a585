#pragma once

#include "daemon/jit/jit_clock.h"
#include "daemon/jit/jit_formats.h"
#include "daemon/system/program_file.h"

namespace op {

/// A perf map or a jitdump, as it was at one look.
struct jit_file {
    shared_file file;
    bool is_dump = false;
    bool is_private = false; ///< not everybody may read it
    u64 size = 0;
    std::string tail;         ///< a map's last bytes, to notice when it is written anew
    u64 written_at = 0;       ///< the CLOCK_MONOTONIC time by which its last write was done
    bool is_complete = false; ///< a map's last line counts even without its newline
    /// Set if it is the parent's, of whose records only those up to that time count.
    std::optional<u64> fork_time;
    writer_times writer;

    /// Whether it still starts with the bytes that it had.
    bool is_intact() const;
};

/// A place in a jit_log: the number of a file, and an offset in it. Later records have higher positions.
struct log_position {
    static constexpr unsigned offset_bits = 44;
    static constexpr u64 highest_offset = (u64{1} << offset_bits) - 1;
    static constexpr u64 highest_part = UINT64_MAX >> offset_bits;

    u64 bits = 0;

    static log_position start_of(u64 part) { return {part << offset_bits}; }
    u64 part() const { return bits >> offset_bits; }
    u64 offset() const { return bits & highest_offset; }
    auto operator<=>(const log_position&) const = default;
};

/// A function that a JIT compiler announced. Its name, lines and code stay in the file until it is sampled.
struct jit_function {
    u64 start = 0;
    u64 size = 0;
    u64 identity = 0; ///< a hash of its name in a map, and the position of its record in a dump
    log_position record;
    log_position lines;     ///< that of `record` if it has none
    log_position unwinding; ///< likewise

    u64 end() const { return start + size; }
    /// Where the log starts to describe it.
    log_position first_record() const { return std::min(lines, unwinding); }
    bool is_same_as(const jit_function& other) const
    {
        return start == other.start && size == other.size && identity == other.identity;
    }
};

/// All that was announced about one process's code, in order: its ancestors' files up to each fork, and then
/// its own. It belongs inside a file call.
class jit_log {
public:
    struct part {
        jit_file seen;
        std::optional<jitdump_header> header; ///< once it has been read
        bool is_broken = false;               ///< nothing more can be read from it
        jit_clock clock;
        bool has_unbiased_lines = false;
        bool has_cfi = false;
        u64 size_at_fork = 0; ///< where a parent's dump ends if its times do not tell
    };

    explicit jit_log(bool samples_have_clock_times) : samples_have_clock_times_(samples_have_clock_times) {}

    /// Before the first follow().
    void inherit(jit_file parents);
    /// Takes in a look at the process's own file. A map that was written anew follows its earlier version.
    /// False if that has happened a million times.
    bool follow(jit_file own);
    /// The process's own file can no longer be followed. False if it had none.
    bool lose_own_file();

    /// The first part that ends after the position, or else null. Moves the position up to its start.
    part* seek(log_position& position);
    bool has_part_after(log_position position) const { return parts_.rbegin()->first > position.part(); }
    /// Whether a part's records have times that can be compared with those of samples.
    bool has_times(const part& file) const;
    bool own_file_has_times() const;
    /// Whether a dump has turned out to have times that cannot.
    bool has_unmatched_clock() const;
    /// Whether any function so far has had an .eh_frame.
    bool has_met_cfi() const;

    /// Nothing if the file no longer has it.
    std::optional<std::string> read_name(const jit_function& function) const;
    /// Adds what a dump has of a function's code and lines, if `has_room` for so many bytes. Returns how many
    /// bytes it has read.
    size_t read_details(const jit_function& function, saved_symbol& saved,
                        const std::function<bool(size_t)>& has_room) const;
    /// The function's whole record of unwinding data; empty if it has none, or one that is too large.
    std::string read_unwinding(const jit_function& function) const;

private:
    const part* part_at(log_position position) const;
    void append(jit_file file);
    bool has_own_file() const { return !parts_.empty() && !parts_.rbegin()->second.seen.fork_time; }

    bool samples_have_clock_times_;
    std::map<u64, part> parts_; ///< by number
    u64 last_number_ = 0;
};

} // namespace op
