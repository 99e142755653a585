/* SPDX-License-Identifier: MIT */

/*
 * libopagent: how a JIT compiler tells profilers about the code that it makes. Link with -lopagent.
 *
 * The calls append to a jitdump file, which opsuite and `perf inject --jit` read. Nothing is buffered, and
 * nothing that an argument points to is used after the call.
 *
 * Any thread may call any function, but no signal handler may. A handle stays valid in the child of a fork,
 * which gets a file of its own.
 *
 * A function that fails returns NULL or -1, and sets errno: to EINVAL for a handle that is not open or an
 * argument that is impossible, to E2BIG for more than 8 MB of lines in one function, and otherwise to what
 * the system gave, such as ENOSPC. It prints nothing, and leaves the file readable.
 */
#ifndef OPSUITE_OPAGENT_H
#define OPSUITE_OPAGENT_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* OProfile's interface. Its symbols have the version OPAGENT_1.0. */

typedef void* op_agent_t;

/* The source of the code from `vma` up to the next higher address that has an entry. */
struct debug_line_info {
    unsigned long vma;
    unsigned int lineno;  /* from 1; 0 if the code has no line */
    char const* filename; /* absolute or relative */
};

/*
 * Returns a handle for the other functions. All handles of a process share one file, which is made in a new
 * private folder below $JITDUMPDIR, or else below $TMPDIR, /tmp or /var/tmp.
 */
op_agent_t op_open_agent(void);

/* Gives the handle up. The file stays, and what was announced keeps its name. Returns 0. */
int op_close_agent(op_agent_t hdl);

/*
 * Announces a function that occupies `code_size` bytes from the address `vma`, in place of any that it
 * overlaps. Call it before the code first runs. `code` points to those bytes or to a copy of them, from which
 * reports show assembly; it may be NULL. Returns 0.
 */
int op_write_native_code(op_agent_t hdl, char const* symbol_name, uint64_t vma, void const* code,
                         unsigned int code_size);

/*
 * Adds `nr_entry` source lines, in any order, to a function that this process has announced. `code` is the
 * pointer that it was announced with. Each call writes the function to the file again, so give all its lines
 * at once. Returns 0.
 */
int op_write_debug_line_info(op_agent_t hdl, void const* code, size_t nr_entry,
                             struct debug_line_info const* compile_map);

/* Retires the function that starts at `vma`, if there is one: later samples there have no name. Returns 0. */
int op_unload_native_code(op_agent_t hdl, uint64_t vma);

/* The version of OProfile's interface: 1 and 0. */
int op_major_version(void);
int op_minor_version(void);

/* What opsuite adds. This macro tells that it is there, and its symbols have the version OPSUITE_1.0. */
#define OPAGENT_HAS_INLINING 1

/*
 * A call that the compiler replaced by the callee's code. The calls of a function are numbered from 1, in the
 * order of their array, and 0 stands for the function itself.
 */
struct op_inlined_call {
    char const* symbol_name; /* of the callee */
    char const* filename;    /* where the call is written; NULL if that is not known */
    unsigned int lineno;
    unsigned int caller; /* the number of the call that this one lies in, which must be lower than its own */
};

/* The source of the code from `vma` up to the next entry's address, or to the function's end. */
struct op_code_line {
    uint64_t vma;
    char const* filename; /* within an inlined call, the callee's; NULL if it is not known */
    unsigned int lineno;
    unsigned int call; /* the number of the innermost inlined call, or 0 */
};

/*
 * Like op_write_native_code(), and gives the function's lines and inlined calls in the same step. The
 * addresses of `lines` must lie in the function, and must not fall. Either count may be 0. Returns 0.
 */
int op_write_code_with_lines(op_agent_t hdl, char const* symbol_name, uint64_t vma, void const* code,
                             unsigned int code_size, size_t nr_lines, struct op_code_line const* lines,
                             size_t nr_calls, struct op_inlined_call const* calls);

#ifdef __cplusplus
}
#endif

#endif
