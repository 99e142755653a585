// SPDX-License-Identifier: MIT
#include "libopagent/line_table.h"

#include "libopagent/jitdump.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { largest_table = 8 << 20 };

/// Appends to a table. After a failure it does nothing.
struct table_writer {
    struct line_table* table;
    size_t capacity;
    int cause;
};

static void put_bytes(struct table_writer* out, const void* bytes, size_t size)
{
    struct line_table* table = out->table;
    if (out->cause != 0)
        return;
    if (size > largest_table - table->size) {
        out->cause = E2BIG;
        return;
    }
    if (table->size + size > out->capacity) {
        out->capacity = 2 * (table->size + size);
        char* grown = realloc(table->bytes, out->capacity);
        if (!grown) {
            out->cause = ENOMEM;
            return;
        }
        table->bytes = grown;
    }
    memcpy(table->bytes + table->size, bytes, size);
    table->size += size;
}

static void put_u32(struct table_writer* out, uint64_t number)
{
    const uint32_t narrow = (uint32_t)number;
    put_bytes(out, &narrow, sizeof narrow);
}

static void put_text(struct table_writer* out, const char* text)
{
    put_bytes(out, text, strlen(text) + 1);
}

/// Readers take a row with an empty name to be in the function's own file, so an unknown one needs a name
/// too.
static void put_row(struct table_writer* out, uint64_t address, const char* file, unsigned line)
{
    const bool has_file = file && *file;
    const struct jitdump_row row = {.address = address, .line = has_file ? line : 0};
    put_bytes(out, &row, sizeof row);
    put_text(out, has_file ? file : "??");
    out->table->rows_size = out->table->size;
    ++out->table->row_count;
}

int line_table_add_rows(struct line_table* table, const struct debug_line_info* rows, size_t count)
{
    struct table_writer out = {table, table->size};
    for (size_t i = 0; i < count && out.cause == 0; ++i)
        put_row(&out, rows[i].vma, rows[i].filename, rows[i].lineno);
    return out.cause;
}

static bool is_possible_source(const struct code_source* source, uint64_t start, uint32_t size)
{
    if ((source->line_count != 0 && !source->lines) || (source->call_count != 0 && !source->calls))
        return false;
    uint64_t lowest = start;
    for (size_t i = 0; i < source->line_count; ++i) {
        const struct op_code_line* line = &source->lines[i];
        if (line->vma < lowest || line->vma - start >= size || line->call > source->call_count)
            return false;
        lowest = line->vma;
    }
    for (size_t i = 0; i < source->call_count; ++i) {
        const struct op_inlined_call* call = &source->calls[i];
        if (!call->symbol_name || !*call->symbol_name || call->caller > i)
            return false;
    }
    return true;
}

static void put_calls(struct table_writer* out, const struct code_source* source)
{
    put_u32(out, source->call_count);
    for (size_t i = 0; i < source->call_count; ++i) {
        const struct op_inlined_call* call = &source->calls[i];
        put_u32(out, call->caller);
        put_u32(out, call->filename ? call->lineno : 0);
        put_text(out, call->symbol_name);
        put_text(out, call->filename ? call->filename : "");
    }
}

static bool starts_range(const struct code_source* source, size_t line)
{
    return line == 0 || source->lines[line].call != source->lines[line - 1].call;
}

static void put_ranges(struct table_writer* out, const struct code_source* source, uint64_t start)
{
    size_t count = 0;
    for (size_t i = 0; i < source->line_count; ++i)
        if (starts_range(source, i))
            ++count;
    put_u32(out, count);
    for (size_t i = 0; i < source->line_count; ++i) {
        if (starts_range(source, i)) {
            put_u32(out, source->lines[i].vma - start);
            put_u32(out, source->lines[i].call);
        }
    }
}

/// perf reads as many rows as the record's head counts, and so never sees this. doc/agents.md has the layout.
static void put_inlining(struct table_writer* out, const struct code_source* source, uint64_t start)
{
    static const char magic[] = "OPINLIN1";
    put_calls(out, source);
    put_ranges(out, source, start);
    put_u32(out, out->table->size - out->table->rows_size);
    put_bytes(out, magic, strlen(magic));
}

int line_table_describe(struct line_table* table, const struct code_source* source, uint64_t start,
                        uint32_t size)
{
    if (!is_possible_source(source, start, size))
        return EINVAL;
    struct table_writer out = {table};
    for (size_t i = 0; i < source->line_count; ++i)
        put_row(&out, source->lines[i].vma, source->lines[i].filename, source->lines[i].lineno);
    if (source->line_count != 0 && source->call_count != 0)
        put_inlining(&out, source, start);
    return out.cause;
}
