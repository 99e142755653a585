// SPDX-License-Identifier: MIT
// Encodes what follows the head of a jitdump's record of lines. Each int result is 0 or an errno.
#pragma once

#include "libopagent/opagent.h"

/// The rows, and behind them the inlined calls, if there are any. The owner frees `bytes`, also after a
/// failure.
struct line_table {
    char* bytes;
    size_t size;
    size_t rows_size;
    size_t row_count;
};

/// Adds rows to a table that is all zeros, or has only rows.
int line_table_add_rows(struct line_table* table, const struct debug_line_info* rows, size_t count);

/// The arguments of op_write_code_with_lines() that describe the source.
struct code_source {
    const struct op_code_line* lines;
    size_t line_count;
    const struct op_inlined_call* calls;
    size_t call_count;
};

/// Fills a table that is all zeros, for the function at those bytes.
int line_table_describe(struct line_table* table, const struct code_source* source, uint64_t start,
                        uint32_t size);
