#pragma once

#include "daemon/jit/jit_log.h"

namespace op {

/// What one step through a jit_log has met.
struct jit_event {
    enum class kind {
        nothing,   ///< a line or record of no use
        function,  ///< in `function`
        move,      ///< `function` has only the new start, the size and the move's own position
        long_line, ///< the rest of a line that is too long was skipped
        no_map,    ///< a map's first line does not even start with an address
        lost,      ///< a file cannot be read on, so any function may have been replaced; see `problem`
        later,     ///< the next record is for after the time asked for
        end,
    };
    kind type = kind::nothing;
    jit_function function;
    u64 moved_from = 0;
    std::optional<u64> time; ///< of the record, on the samples' clock
    /// For a record without a time: it was written by then. 0 if it has a time, or is from before a fork.
    u64 written_at = 0;
    std::string problem;
};

/// Reads a jit_log in order, in constant memory. It belongs inside a file call.
class jit_cursor {
public:
    static constexpr size_t longest_line = 64 << 10;

    jit_event step(jit_log& log, u64 until_time);
    log_position position() const { return position_; }
    /// To the start of a line or record.
    void jump_to(log_position start);
    /// How many bytes it has read since the last call.
    u64 take_bytes_read() { return std::exchange(bytes_read_, 0); }
    /// Frees the buffer.
    void rest() { std::string().swap(piece_); }

private:
    std::string_view bytes_ahead(const jit_file& file, size_t least);
    jit_event step_in_map(const jit_file& map);
    void skip_hole(const jit_file& map);
    jit_event step_in_dump(const jit_log& log, jit_log::part& dump, u64 until_time);
    void note_description(const jitdump_record& record, log_position start, jit_log::part& dump);

    log_position position_;
    bool is_in_long_line_ = false;
    u64 lines_address_ = 0; ///< of the code that the last record of lines describes
    std::optional<log_position> lines_;
    std::optional<log_position> unwinding_; ///< has no address, and is for the next code

    std::string piece_;
    log_position piece_start_;
    u64 bytes_read_ = 0;
};

} // namespace op
