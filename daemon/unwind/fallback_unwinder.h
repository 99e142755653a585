#pragma once

#include "daemon/unwind/return_site.h"
#include "daemon/unwind/unwinder.h"

/// Unwinds a sample by every means there is. Most stacks are whole by their tables, and cost nothing more.
/// Any other is walked again with care: each return address must then follow a call, and where a frame's rule
/// leads to none, its code is read, and then its frame record is tried. The next frame starts with its table
/// again.
namespace op {

/// What a careful walk needs beside a code_map. A rule that either gave is valid until the next call of both.
class code_checker {
public:
    virtual ~code_checker() = default;

    /// `call_end` is one byte before the return address.
    virtual return_site site_after(runtime_address call_end) = 0;
    /// For the frame that was entered last: see second_opinion_from_code().
    virtual const unwind_rule& second_opinion() = 0;
    /// Adds a frame that stands for callers which were skipped.
    virtual void add_gap() = 0;
    /// Forgets all frames but the innermost `count`.
    virtual void keep_frames(size_t count) = 0;
};

/// What a sample has of its user stack.
struct sampled_stack {
    registers values;
    std::string_view copy;      ///< the bytes from the stack pointer up
    bool copy_is_full = false;  ///< the real stack goes on beyond them
    std::span<const u64> chain; ///< the pc, and the return addresses that the kernel found; may be empty
    bool chain_is_cut = false;  ///< the kernel stopped at its limit
    u64 time = 0;               ///< at which it was taken
};

/// Walks at most `most_frames` frames, innermost first, and says why it stopped.
stack_end unwind_with_fallbacks(const sampled_stack& sample, code_map& code, code_checker& checker,
                                size_t most_frames);

} // namespace op
