// SPDX-License-Identifier: MIT
// Turns the library's calls into jitdump records. The caller holds the library's lock, and has prepared the
// dump file. Each result is 0 or an errno.
#pragma once

#include "libopagent/line_table.h"

struct jit_code {
    const char* name;
    uint64_t start;
    const void* bytes; ///< may be NULL
    uint32_t size;
};

int announce_code(const struct jit_code* code, const struct code_source* source);

/// `count` is not 0.
int announce_lines(const void* code, const struct debug_line_info* rows, size_t count);

int announce_unloading(uint64_t start);
