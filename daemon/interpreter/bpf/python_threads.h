#pragma once

// Finds the PyThreadState of the sampled thread.

#include "daemon/interpreter/bpf/common.h"

enum python_thread_limits {
    python_thread_slots = 1024,
    python_threads_per_round = 64,
    python_search_rounds = 64
};

struct python_thread_search {
    __u64 interpreter, thread;
};
ARRAY_MAP(python_searches, BPF_MAP_TYPE_PERCPU_ARRAY, struct python_thread_search, 1);
/// The last one found, by thread id. It is checked before each use.
ARRAY_MAP(python_threads, BPF_MAP_TYPE_ARRAY, __u64, python_thread_slots);

static __always_inline __u64 python_frame_of(const struct python_layout* layout, __u64 thread)
{
    if (layout->thread_frame != 0)
        return word_at(thread + layout->thread_frame);
    return word_at(word_at(thread + layout->thread_cframe) + layout->cframe_frame);
}

/// A thread has a state in each subinterpreter that it has entered. We take the newest interpreter's that has
/// a frame, since that is the one which the others have called.
static __always_inline int is_sampled_python_thread(const struct sampled_script* sampled, __u64 thread)
{
    const struct python_layout* layout = &sampled->interpreter.layout.python;
    // A pthread_t is the address of a structure at the thread pointer, or just below it, in glibc and in
    // musl.
    const __u64 largest_structure = 4096;
    const int has_its_id = sampled->thread_pointer - word_at(thread + layout->thread_id) < largest_structure;
    // An AArch64 kernel learns a main thread's pointer at its first context switch. That thread is the last.
    const int is_its_own =
        sampled->thread_pointer != 0 ? has_its_id : word_at(thread + layout->thread_next) == 0;
    return is_its_own && python_frame_of(layout, thread) != 0;
}

/// Returns 0 when the search is over. Its `thread` is then the result.
__noinline int try_next_python_thread(void)
{
    const struct sampled_script* sampled = entry_of(&sampled_scripts, 0);
    struct python_thread_search* search = entry_of(&python_searches, 0);
    if (!sampled || !search || search->interpreter == 0)
        return 0;
    const struct python_layout* layout = &sampled->interpreter.layout.python;
    search->thread = search->thread != 0 ? word_at(search->thread + layout->thread_next)
                                         : word_at(search->interpreter + layout->interpreter_threads);
    if (search->thread != 0)
        return !is_sampled_python_thread(sampled, search->thread);
    search->interpreter = word_at(search->interpreter + layout->interpreter_next);
    return 1;
}

__noinline int try_more_python_threads(void)
{
#pragma nounroll
    for (int i = 0; i < python_threads_per_round; ++i)
        if (!try_next_python_thread())
            return 0;
    return 1;
}

/// 0 if the thread runs no Python code.
static __always_inline __u64 find_python_thread(const struct sampled_script* sampled)
{
    __u64* remembered = entry_of(&python_threads, (__u32)bpf_get_current_pid_tgid() % python_thread_slots);
    struct python_thread_search* search = entry_of(&python_searches, 0);
    if (!remembered || !search)
        return 0;
    const struct python_layout* layout = &sampled->interpreter.layout.python;
    search->interpreter = word_at(sampled->state + layout->runtime_interpreters);
    const int has_subinterpreters = word_at(search->interpreter + layout->interpreter_next) != 0;
    const __u64 last_found = *(volatile __u64*)remembered; // another CPU may write the slot
    if (!has_subinterpreters && is_sampled_python_thread(sampled, last_found))
        return last_found;

    search->thread = 0;
#pragma nounroll
    for (int round = 0; round < python_search_rounds; ++round) {
        if (!try_more_python_threads()) {
            *remembered = search->thread;
            return search->thread;
        }
    }
    return 0;
}
