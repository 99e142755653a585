#pragma once

#include "daemon/jit/jit_cursor.h"
#include "daemon/jit/jit_index.h"

namespace op {

/// Finds the functions at forgotten addresses again, in one reading of those stretches of the log that
/// concern them. The index must not change until it has ended. It belongs inside a file call.
class jit_search {
public:
    /// The addresses are sorted, and forgotten in the index.
    jit_search(const jit_index& index, std::vector<u64> addresses);

    /// Reads one line or record. After an event of kind `end`, the index has the results.
    jit_event step(jit_log& log, jit_index& index);
    jit_cursor& cursor() { return cursor_; }

private:
    void drop_found(u64 start, u64 size);
    void note(const jit_event& event);

    std::vector<u64> addresses_;
    std::vector<jit_index::log_span> spans_; ///< that are still to be read, the earliest last
    jit_cursor cursor_;
    range_map<jit_function> found_; ///< the functions at `addresses_` so far
};

} // namespace op
