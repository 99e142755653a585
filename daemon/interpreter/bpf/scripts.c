// The eBPF program that runs at each sample. If the sampled process has an interpreter that the collector has
// announced, it writes the script's frames into the perf ring. It only reads the process's memory.
#include "daemon/interpreter/bpf/python.h"

#include <bpf/bpf_core_read.h>

// The kernel's structures, as far as they are used. libbpf finds the members' real places in the kernel's
// BTF.
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct mm_struct {
    unsigned long start_code, end_code, start_stack;
};
struct thread_struct {
    unsigned long fsbase; // x86-64
    struct {
        unsigned long tp_value;
    } uw; // AArch64
};
struct task_struct {
    struct mm_struct* mm;
    struct thread_struct thread;
};
#pragma clang attribute pop

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, most_watched_interpreters);
    __type(key, struct interpreter_key);
    __type(value, struct watched_interpreter);
} interpreters SEC(".maps");

char licence[] SEC("license") = "GPL";

static __always_inline __u64 thread_pointer_of(const struct task_struct* task)
{
    if (bpf_core_field_exists(task->thread.fsbase))
        return BPF_CORE_READ(task, thread.fsbase);
    return BPF_CORE_READ(task, thread.uw.tp_value);
}

/// False if the process has no interpreter.
static __always_inline int find_interpreter(struct sampled_script* sampled)
{
    const struct task_struct* task = (void*)bpf_get_current_task(); // NOLINT(performance-no-int-to-ptr)
    const struct mm_struct* memory = BPF_CORE_READ(task, mm);
    if (!memory)
        return 0;
    const __u64 code_start = BPF_CORE_READ(memory, start_code);
    struct interpreter_key key = {BPF_CORE_READ(memory, end_code) - code_start,
                                  BPF_CORE_READ(memory, start_stack)};
    const struct watched_interpreter* found = bpf_map_lookup_elem(&interpreters, &key);
    key.stack_start = 0;
    if (!found)
        found = bpf_map_lookup_elem(&interpreters, &key);
    if (!found)
        return 0;
    sampled->interpreter = *found;
    sampled->state = code_start + found->state;
    sampled->thread_pointer = thread_pointer_of(task);
    return 1;
}

SEC("perf_event")
int read_script(struct bpf_perf_event_data* context)
{
    const int keep_sample = 1;
    struct sampled_script* sampled = entry_of(&sampled_scripts, 0);
    const __u32* output = entry_of(&first_output, 0);
    if (!sampled || !output || !find_interpreter(sampled))
        return keep_sample;
    sampled->output = *output + bpf_get_smp_processor_id();
    struct script_stack* stack = &sampled->stack;
    stack->mark = SAMPLE_HOOK_MARK;
    stack->kind = script_stack_record;
    stack->depth = 0;

    if (sampled->interpreter.runtime == python_runtime)
        read_python_stack(context, sampled);

    const __u64 frames_size = at_most(stack->depth, most_script_frames) * sizeof(struct script_frame);
    if (frames_size != 0)
        send(context, sampled, stack, __builtin_offsetof(struct script_stack, frames) + frames_size);
    return keep_sample;
}
