#pragma once

#include "daemon/interpreter/script_functions.h"
#include "daemon/interpreter/weave.h"
#include "daemon/source/records.h"

namespace op {

/// Gives the samples of interpreters their scripts' frames. Only the thread that drains the rings uses it.
class script_stacks {
public:
    script_stacks(const system_view& system, script_program_loader load)
        : watcher_(system, std::move(load)), functions_(system)
    {
    }

    interpreter_watcher& watcher() { return watcher_; }

    /// For a record of the eBPF program, as sample_hook::parse() gives it. Throws if it is malformed.
    void receive(const sample_record& output, u32 event);

    struct sampled_stack {
        const sample_record& sample;
        u32 event;
        bool runs_program; ///< whether the event is one at which the eBPF program can run
        const process& owner;
        std::vector<code_place>& frames; ///< innermost first
        stack_end& end;
    };
    /// Weaves the script's frames into a native stack, or counts in `trouble` why they are missing. Returns
    /// the frame to count the sample at: time in the interpreter's own code belongs to the script's line.
    u32 add_frames(const sampled_stack& native, counters& trouble);

private:
    /// Frames whose sample is the next record in their ring. Other rings' records may come in between.
    struct waiting_frames : sampled_frames {
        i32 tid = 0; ///< 0 if the entry is free
        u32 event = 0;
        u64 time = 0;
    };
    const sampled_frames* take_frames_of(const sample_record& sample, u32 event);
    bool place(const sampled_frames& sampled, const process& owner);

    interpreter_watcher watcher_;
    script_functions functions_;
    std::vector<waiting_frames> waiting_;
    placed_script placed_; ///< of the sample at hand
    stack_weaver weaver_;
};

} // namespace op
