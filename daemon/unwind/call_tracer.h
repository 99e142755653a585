#pragma once

#include "daemon/unwind/architecture_rules.h"

#include <map>

namespace op {

/// A running process. Its addresses are run-time addresses, also where `code_reader` calls them link-time.
struct process_text {
    code_reader read;
    /// The pointer at an address in its data, such as a GOT slot.
    std::function<std::optional<u64>(u64 address)> read_pointer;
};

/// Follows the direct calls and jumps of a process's code, through PLT stubs too. It needs an architecture
/// that has `decode_flow`. Code is named by pointers, which have the Thumb bit where it applies.
class call_tracer {
public:
    struct call {
        u64 return_address;
        std::optional<u64> target; ///< nothing if the call is indirect
    };
    /// What a function does until it returns, together with the functions that it jumps to at its end.
    struct function_body {
        std::vector<call> calls;
        bool is_complete = true; ///< false if there may be more code, as behind an indirect jump
    };
    /// What was worked out for one process. It holds until that process's code changes.
    struct findings {
        std::map<u64, function_body> bodies;                  ///< by entry point
        std::map<u64, std::optional<u64>> pointers;           ///< by GOT slot
        std::map<std::pair<u64, u64>, bool> reaches_directly; ///< by entry point and instruction
        u64 decoded_instructions = 0;
    };

    call_tracer(const architecture_rules& rules, const process_text& text, findings& found)
        : rules_(rules), text_(text), found_(found)
    {
    }

    /// The target of the direct call that ends at this address; nothing if none does.
    std::optional<u64> callee_before(u64 return_address) const;
    const function_body& body_of(u64 entry);
    /// Whether a short function gets to the instruction without making a call.
    bool reaches_directly(u64 entry, u64 instruction);
    /// Whether so much of the process's code was followed that no more will be.
    bool is_exhausted() const { return found_.decoded_instructions > most_instructions_of_process; }

private:
    static constexpr u64 most_instructions_of_process = 100'000;
    struct walk;
    u64 behind_stub(u64 target);
    walk follow(u64 entry, size_t most_instructions, bool passes_calls);

    const architecture_rules& rules_;
    const process_text& text_;
    findings& found_;
};

} // namespace op
