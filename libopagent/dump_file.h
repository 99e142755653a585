// SPDX-License-Identifier: MIT
// The process's one jitdump file. The caller holds the library's lock. Each int result is 0 or an errno.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct dump_piece {
    const void* bytes; ///< NULL for zeros, which only the last piece may be
    size_t size;
};

/// Comes before each use of the file. It makes the file, or opens it again, if need be.
int dump_file_prepare(void);

/// Counts the files that this process and its ancestors have made. An offset holds only in its own file.
unsigned dump_file_serial(void);
uint64_t dump_file_size(void);

/// Appends all of the pieces, or none.
int dump_file_append(const struct dump_piece* pieces, size_t count);
int dump_file_read(uint64_t offset, void* bytes, size_t size);

/// Frees the descriptor. A later dump_file_prepare() goes on with the same file, since profilers follow one.
void dump_file_rest(void);

/// In the child of a fork: lets go of the parent's file. It is async-signal-safe.
void dump_file_disown(void);
