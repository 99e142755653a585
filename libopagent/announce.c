// SPDX-License-Identifier: MIT
#include "libopagent/announce.h"

#include "libopagent/dump_file.h"
#include "libopagent/function_table.h"
#include "libopagent/jitdump.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/// Readers refuse huge records, so larger code is announced in parts of one name.
enum { largest_part = 8 << 20, longest_name = 64 << 10 };

static const struct line_table no_lines;

/// The last lines that came when no function was at their address. They wait for one.
static struct line_table early_lines;
static uint64_t early_lines_address;

static void drop_early_lines(void)
{
    free(early_lines.bytes);
    early_lines = no_lines;
}

/// Writes a record of code, with one of its lines before it, and notes where they are.
static int write_records(const struct jit_code* code, const struct line_table* lines, uint64_t time,
                         struct known_function* written)
{
    static uint64_t records_so_far;
    const size_t name_length = strnlen(code->name, longest_name);
    const struct jitdump_lines lines_head = {
        .prefix = {jitdump_debug_info, (uint32_t)(sizeof lines_head + lines->size), time},
        .address = code->start,
        .row_count = lines->row_count};
    const struct jitdump_code code_head = {
        .prefix = {jitdump_code_load, (uint32_t)(sizeof code_head + name_length + 1 + code->size), time},
        .pid = (uint32_t)getpid(),
        .tid = (uint32_t)syscall(SYS_gettid),
        .vma = code->start,
        .address = code->start,
        .code_size = code->size,
        .index = ++records_so_far};
    const size_t lines_head_size = lines->row_count != 0 ? sizeof lines_head : 0;

    *written = (struct known_function){.start = code->start,
                                       .time = time,
                                       .rows_offset = dump_file_size() + lines_head_size,
                                       .record_offset = dump_file_size() + lines_head_size + lines->size,
                                       .size = code->size,
                                       .rows_size = (uint32_t)lines->rows_size,
                                       .row_count = (uint32_t)lines->row_count,
                                       .name_size = (uint32_t)name_length + 1,
                                       .dump_serial = dump_file_serial()};
    const struct dump_piece pieces[] = {{&lines_head, lines_head_size},
                                        {lines->bytes, lines->size},
                                        {&code_head, sizeof code_head},
                                        {code->name, name_length},
                                        {"", 1},
                                        {code->bytes, code->size}};
    return dump_file_append(pieces, sizeof pieces / sizeof pieces[0]);
}

/// Only the first part gets the lines.
static int write_in_parts(const struct jit_code* code, const struct line_table* lines,
                          struct known_function* written)
{
    const uint64_t now = jitdump_now();
    int cause = 0;
    for (uint64_t done = 0; done < code->size && cause == 0; done += largest_part) {
        const uint64_t left = code->size - done;
        const struct jit_code part = {.name = code->name,
                                      .start = code->start + done,
                                      .bytes = code->bytes ? (const char*)code->bytes + done : NULL,
                                      .size = left < largest_part ? (uint32_t)left : largest_part};
        struct known_function later_part;
        cause = write_records(&part, done == 0 ? lines : &no_lines, now, done == 0 ? written : &later_part);
    }
    written->size = code->size;
    return cause;
}

int announce_code(const struct jit_code* code, const struct code_source* source)
{
    struct line_table lines = no_lines;
    int cause = line_table_describe(&lines, source, code->start, code->size);
    if (cause == 0 && code->size != 0) {
        const bool has_early_lines =
            early_lines.row_count != 0 && early_lines_address - code->start < code->size;
        struct known_function written;
        cause =
            write_in_parts(code, has_early_lines && lines.row_count == 0 ? &early_lines : &lines, &written);
        if (has_early_lines)
            drop_early_lines();
        if (cause != 0)
            function_table_clear(code->start, code->size); // lest lines for it bring back the code before it
        else if (!function_table_add(&written))
            cause = ENOMEM;
    }
    free(lines.bytes);
    return cause;
}

/// jitdump wants lines before their code, and OProfile's interface gives them after it. So the function is
/// written again, from the dump, since the caller's copy may be gone. It takes the first record's place from
/// the next nanosecond on.
static int write_again(struct known_function* function, const struct line_table* lines)
{
    const size_t size = (size_t)function->name_size + function->size;
    char* name_and_code = malloc(size);
    if (!name_and_code)
        return ENOMEM;
    int cause = dump_file_read(function->record_offset + sizeof(struct jitdump_code), name_and_code, size);
    if (cause == 0) {
        name_and_code[function->name_size - 1] = '\0';
        const struct jit_code code = {name_and_code, function->start, name_and_code + function->name_size,
                                      function->size};
        struct known_function written;
        cause = write_records(&code, lines, function->time + 1, &written);
        if (cause == 0)
            *function = written;
    }
    free(name_and_code);
    return cause;
}

static int read_rows_so_far(const struct known_function* function, struct line_table* lines)
{
    if (function->row_count == 0)
        return 0;
    *lines = (struct line_table){malloc(function->rows_size), function->rows_size, function->rows_size,
                                 function->row_count};
    return lines->bytes ? dump_file_read(function->rows_offset, lines->bytes, lines->size) : ENOMEM;
}

static int keep_early_lines(const struct debug_line_info* rows, size_t count)
{
    drop_early_lines();
    early_lines_address = rows[0].vma;
    const int cause = line_table_add_rows(&early_lines, rows, count);
    if (cause != 0)
        drop_early_lines();
    return cause;
}

int announce_lines(const void* code, const struct debug_line_info* rows, size_t count)
{
    // `code` may point to a copy that many functions have passed through, so the rows tell more.
    struct known_function* function = function_table_find(rows[0].vma);
    if (!function)
        function = function_table_find((uintptr_t)code);
    if (!function)
        return keep_early_lines(rows, count);
    const bool can_be_read_back =
        function->dump_serial == dump_file_serial() && function->size <= largest_part;
    if (!can_be_read_back)
        return 0;

    struct line_table lines = no_lines;
    int cause = read_rows_so_far(function, &lines);
    if (cause == 0)
        cause = line_table_add_rows(&lines, rows, count);
    if (cause == 0)
        cause = write_again(function, &lines);
    free(lines.bytes);
    return cause;
}

/// jitdump has no record for this, so a function of a reserved name takes the place.
int announce_unloading(uint64_t start)
{
    const struct known_function* function = function_table_find(start);
    if (!function || function->start != start)
        return 0;
    const struct jit_code nothing = {"[unloaded]", start, NULL, function->size};
    function_table_clear(start, nothing.size);
    struct known_function written;
    return write_in_parts(&nothing, &no_lines, &written);
}
