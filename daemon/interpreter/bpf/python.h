#pragma once

// Walks the sampled thread's frames in CPython.

#include "daemon/interpreter/bpf/python_code.h"
#include "daemon/interpreter/bpf/python_threads.h"

enum python_walk_limits {
    python_frames_per_round = 32,
    python_walk_rounds = 2 * most_script_frames / python_frames_per_round, // each frame may have a shim
};

struct python_walk {
    __u64 frame, cframe;
    __u64 last_code, last_id; ///< a recursion has one code object many times
};
ARRAY_MAP(python_walks, BPF_MAP_TYPE_PERCPU_ARRAY, struct python_walk, 1);

static __always_inline int is_python_shim(const struct python_layout* layout, __u64 frame)
{
    const __u8 first_owner_of_shims = 3; // the others are a thread, a generator and a frame object
    return layout->calls == python_shim_frames &&
           (__u8)word_at(frame + layout->frame_owner) >= first_owner_of_shims;
}

static __always_inline void note_python_shim(struct script_stack* stack, __u64 shim)
{
    if (stack->depth == 0)
        return;
    struct script_frame* callee = &stack->frames[at_most(stack->depth - 1, most_script_frames - 1)];
    if (!callee->is_entry)
        callee->stack_address = shim;
    callee->is_entry = 1;
}

static __always_inline int is_at_python_wait(const struct python_layout* layout, __u64 code, __s64 position)
{
    const __u64 instruction_size = 2;
    __u64 instruction = code + layout->code_instructions + position;
    if (layout->code_instructions == 0) {
        const __u64 bytecode = word_at(code + layout->code_bytecode) + layout->bytes_data;
        instruction = bytecode + position * layout->bytes_per_position + instruction_size;
    }
    const __u8 opcode = word_at(instruction);
    return opcode == layout->waiting_opcode || opcode == layout->quickened_waiting_opcode;
}

/// For the versions without shims. The walk has moved on to the frame's caller.
static __always_inline void note_python_entry(const struct python_layout* layout, struct python_walk* walk,
                                              struct script_frame* frame)
{
    frame->is_entry = 0;
    frame->stack_address = 0;
    if (frame->is_suspended && layout->calls != python_cframe_of_frames)
        return;
    frame->is_entry = layout->calls == python_frame_per_call;
    if (layout->calls != python_cframe_per_call && layout->calls != python_cframe_of_frames)
        return;
    const __u64 outer = word_at(walk->cframe + layout->cframe_previous);
    if (layout->calls == python_cframe_of_frames && walk->frame != word_at(outer + layout->cframe_frame))
        return;
    frame->is_entry = 1;
    frame->stack_address = walk->cframe;
    walk->cframe = outer;
}

/// Returns 0 when the walk is over.
__noinline int read_next_python_frame(struct bpf_perf_event_data* context)
{
    struct sampled_script* sampled = entry_of(&sampled_scripts, 0);
    struct python_walk* walk = entry_of(&python_walks, 0);
    if (!sampled || !walk)
        return 0;
    const struct python_layout* layout = &sampled->interpreter.layout.python;
    struct script_stack* stack = &sampled->stack;
    const __u64 frame = walk->frame;
    stack->is_whole = frame == 0;
    if (stack->is_whole || read_user(&walk->frame, sizeof walk->frame, frame + layout->frame_previous) != 0)
        return 0;
    if (is_python_shim(layout, frame)) {
        note_python_shim(stack, frame);
        return 1;
    }

    const __u64 tag_bits = 3; // from 3.14 on
    const __u64 code = word_at(frame + layout->frame_code) & ~tag_bits;
    // The sample may have come while the frame was being linked.
    const int is_code = word_at(code + layout->object_type) == sampled->state + layout->code_type;
    if (!is_code || stack->depth >= most_script_frames)
        return 0;
    if (code != walk->last_code)
        walk->last_id = identify_python_code(context, code);
    walk->last_code = code;

    struct script_frame* found = &stack->frames[at_most(stack->depth++, most_script_frames - 1)];
    const __u64 first_instruction = layout->code_instructions != 0 ? code + layout->code_instructions : 0;
    found->function = walk->last_id;
    found->position = (__s32)(word_at(frame + layout->frame_instruction) - first_instruction);
    found->is_suspended = stack->depth > 1 && is_at_python_wait(layout, code, found->position);
    note_python_entry(layout, walk, found);
    return 1;
}

__noinline int read_more_python_frames(struct bpf_perf_event_data* context)
{
#pragma nounroll
    for (int i = 0; i < python_frames_per_round; ++i)
        if (!read_next_python_frame(context))
            return 0;
    return 1;
}

static __always_inline void read_python_stack(struct bpf_perf_event_data* context,
                                              struct sampled_script* sampled)
{
    const struct python_layout* layout = &sampled->interpreter.layout.python;
    struct python_walk* walk = entry_of(&python_walks, 0);
    const __u64 thread = find_python_thread(sampled);
    if (!walk || thread == 0)
        return;
    *walk = (struct python_walk){.frame = python_frame_of(layout, thread),
                                 .cframe = word_at(thread + layout->thread_cframe)};
#pragma nounroll
    for (int round = 0; round < python_walk_rounds; ++round)
        if (!read_more_python_frames(context))
            return;
}
