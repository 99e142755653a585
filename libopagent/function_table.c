// SPDX-License-Identifier: MIT
#include "libopagent/function_table.h"

#include <search.h>
#include <stdlib.h>

static void* function_tree;

/// Functions that overlap compare equal.
static int compare_ranges(const void* one, const void* other)
{
    const struct known_function* left = one;
    const struct known_function* right = other;
    if (left->start < right->start)
        return right->start - left->start >= left->size ? -1 : 0;
    return left->start - right->start >= right->size ? 1 : 0;
}

static struct known_function* find_overlapping(uint64_t start, uint32_t size)
{
    const struct known_function wanted = {.start = start, .size = size};
    struct known_function** node = tfind(&wanted, &function_tree, compare_ranges);
    return node ? *node : NULL;
}

struct known_function* function_table_find(uint64_t address)
{
    return find_overlapping(address, 1);
}

void function_table_clear(uint64_t start, uint32_t size)
{
    for (struct known_function* old = find_overlapping(start, size); old;
         old = find_overlapping(start, size)) {
        tdelete(old, &function_tree, compare_ranges);
        free(old);
    }
}

bool function_table_add(const struct known_function* function)
{
    function_table_clear(function->start, function->size);
    struct known_function* copy = malloc(sizeof *copy);
    if (!copy)
        return false;
    *copy = *function;
    if (tsearch(copy, &function_tree, compare_ranges))
        return true;
    free(copy);
    return false;
}
