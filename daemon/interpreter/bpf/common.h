#pragma once

// What the readers of all runtimes share.
//
// The kernel's verifier goes through a loop turn by turn, but checks a function that is not static only once.
// So the body of each long loop is such a function. Those take no pointers, and keep their state in a map.

#include "daemon/interpreter/bpf/abi.h"

#include <bpf/bpf_helpers.h>
#include <linux/bpf.h>

/// The verifier knows a program's context by this name. We only pass it on.
struct bpf_perf_event_data {
    __u64 unused;
};

/// The sample at hand. The kernel never runs two such programs on one CPU at a time.
struct sampled_script {
    struct watched_interpreter interpreter;
    __u64 state;          ///< the address of the interpreter's global state
    __u64 thread_pointer; ///< the base of the thread's local storage; 0 if the kernel has not yet seen it
    __u32 output;         ///< the index in `outputs`
    struct script_stack stack;
    struct script_function function;
};

#define ARRAY_MAP(name, map_type, value_type, entries)                                                       \
    struct {                                                                                                 \
        __uint(type, map_type);                                                                              \
        __uint(max_entries, entries);                                                                        \
        __type(key, __u32);                                                                                  \
        __type(value, value_type);                                                                           \
    } name SEC(".maps") /* NOLINT(bugprone-macro-parentheses) */

ARRAY_MAP(sampled_scripts, BPF_MAP_TYPE_PERCPU_ARRAY, struct sampled_script, 1);
// The collector puts the sample_hook's maps in the place of these two.
ARRAY_MAP(outputs, BPF_MAP_TYPE_PERF_EVENT_ARRAY, int, 1);
ARRAY_MAP(first_output, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, 1);

/// The collector maps this, and clears a slot to have that function described again.
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, described_function_slots);
    __uint(map_flags, BPF_F_MMAPABLE);
    __type(key, __u32);
    __type(value, __u64);
} described SEC(".maps");

static __always_inline void* entry_of(void* map, __u32 index)
{
    return bpf_map_lookup_elem(map, &index);
}

/// A read never waits for a page. What is not in memory reads as zeros.
static __always_inline long read_user(void* into, __u32 size, __u64 address)
{
    return bpf_probe_read_user(into, size, (const void*)address); // NOLINT(performance-no-int-to-ptr)
}

static __always_inline __u64 word_at(__u64 address)
{
    __u64 word;
    read_user(&word, sizeof word, address);
    return word;
}

/// The verifier must see that a size is bounded, so the compiler may not reason the test away.
static __always_inline __u64 at_most(__u64 size, __u64 limit)
{
    asm volatile("" : "+r"(size));
    return size < limit ? size : limit;
}

static __always_inline __u64 mix(__u64 hash, __u64 word)
{
    const __u64 golden_ratio = 0x9e3779b97f4a7c15;
    hash = (hash ^ word) * golden_ratio;
    return hash ^ (hash >> 32);
}

/// False if the perf ring is full.
static __always_inline int send(struct bpf_perf_event_data* context, const struct sampled_script* sampled,
                                void* record, __u64 size)
{
    return bpf_perf_event_output(context, &outputs, sampled->output, record, size) == 0;
}

static __always_inline __u64* slot_of_function(__u64 id)
{
    return entry_of(&described, id % described_function_slots);
}

/// The runtime's reader has filled in the texts, their sizes, and the lines.
static __always_inline int send_function(struct bpf_perf_event_data* context, struct sampled_script* sampled,
                                         __u64 id)
{
    struct script_function* function = &sampled->function;
    function->mark = SAMPLE_HOOK_MARK;
    function->kind = script_function_record;
    function->runtime = sampled->interpreter.runtime;
    function->version = sampled->interpreter.version;
    function->id = id;
    const __u64 table_bytes = at_most(function->line_table_bytes, most_line_table_bytes);
    return send(context, sampled, function,
                __builtin_offsetof(struct script_function, line_table) + table_bytes);
}
