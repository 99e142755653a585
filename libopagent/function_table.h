// SPDX-License-Identifier: MIT
// The functions that have been announced and are still there. They do not overlap. The caller holds the
// library's lock.
#pragma once

#include <stdbool.h>
#include <stdint.h>

/// Its name, code and lines are only in the dump, where they lie in this order: rows, inlined calls, and the
/// record of code.
struct known_function {
    uint64_t start;
    uint64_t time; ///< in its record
    uint64_t rows_offset;
    uint64_t record_offset;
    uint32_t size;
    uint32_t rows_size;
    uint32_t row_count;
    uint32_t name_size; ///< with the NUL
    unsigned dump_serial;
};

/// NULL if no function covers the address.
struct known_function* function_table_find(uint64_t address);

/// Removes the functions that overlap these bytes.
void function_table_clear(uint64_t start, uint32_t size);

/// Adds a copy, in place of those that it overlaps. False if memory has run out.
bool function_table_add(const struct known_function* function);
