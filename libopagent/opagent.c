// SPDX-License-Identifier: MIT
// The exported functions: they check their arguments, take the one lock, and set errno.
#include "libopagent/opagent.h"

#include "libopagent/announce.h"
#include "libopagent/dump_file.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/// Its address is every handle. Nothing is freed, so a call that comes after the last close is only refused.
static size_t open_handles;

static void lock_for_fork(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_in_parent(void)
{
    pthread_mutex_unlock(&lock);
}

/// Most children only exec, so a child gets its own file when it first writes.
static void unlock_in_child(void)
{
    dump_file_disown();
    pthread_mutex_unlock(&lock);
}

static void watch_for_forks(void)
{
    pthread_atfork(lock_for_fork, unlock_in_parent, unlock_in_child);
}

/// A thread that was cancelled while it wrote would keep the lock. Returns what leave() needs.
static int enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    int cancel_state = PTHREAD_CANCEL_ENABLE;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&lock);
    return cancel_state;
}

static int result_for(int cause)
{
    if (cause == 0)
        return 0;
    errno = cause;
    return -1;
}

static int leave(int cancel_state, int cause)
{
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, &cancel_state);
    return result_for(cause);
}

static bool is_open(op_agent_t hdl)
{
    return hdl == &open_handles && open_handles != 0;
}

static int prepare_to_write(op_agent_t hdl)
{
    return is_open(hdl) ? dump_file_prepare() : EINVAL;
}

op_agent_t op_open_agent(void)
{
    const int entered = enter();
    const int cause = dump_file_prepare();
    if (cause == 0)
        ++open_handles;
    return leave(entered, cause) == 0 ? &open_handles : NULL;
}

int op_close_agent(op_agent_t hdl)
{
    const int entered = enter();
    if (!is_open(hdl))
        return leave(entered, EINVAL);
    --open_handles;
    if (open_handles == 0)
        dump_file_rest();
    return leave(entered, 0);
}

static int write_code(op_agent_t hdl, const struct jit_code* code, const struct code_source* source)
{
    if (!code->name || code->size > UINT64_MAX - code->start)
        return result_for(EINVAL);
    const int entered = enter();
    int cause = prepare_to_write(hdl);
    if (cause == 0)
        cause = announce_code(code, source);
    return leave(entered, cause);
}

int op_write_native_code(op_agent_t hdl, char const* symbol_name, uint64_t vma, void const* code,
                         unsigned int code_size)
{
    const struct jit_code function = {symbol_name, vma, code, code_size};
    const struct code_source no_source = {0};
    return write_code(hdl, &function, &no_source);
}

int op_write_code_with_lines(op_agent_t hdl, char const* symbol_name, uint64_t vma, void const* code,
                             unsigned int code_size, size_t nr_lines, struct op_code_line const* lines,
                             size_t nr_calls, struct op_inlined_call const* calls)
{
    const struct jit_code function = {symbol_name, vma, code, code_size};
    const struct code_source source = {lines, nr_lines, calls, nr_calls};
    return write_code(hdl, &function, &source);
}

int op_write_debug_line_info(op_agent_t hdl, void const* code, size_t nr_entry,
                             struct debug_line_info const* compile_map)
{
    if (nr_entry != 0 && !compile_map)
        return result_for(EINVAL);
    const int entered = enter();
    int cause = prepare_to_write(hdl);
    if (cause == 0 && nr_entry != 0)
        cause = announce_lines(code, compile_map, nr_entry);
    return leave(entered, cause);
}

int op_unload_native_code(op_agent_t hdl, uint64_t vma)
{
    const int entered = enter();
    int cause = prepare_to_write(hdl);
    if (cause == 0)
        cause = announce_unloading(vma);
    return leave(entered, cause);
}

int op_major_version(void)
{
    return 1;
}

int op_minor_version(void)
{
    return 0;
}
