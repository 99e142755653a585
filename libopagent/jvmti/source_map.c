// SPDX-License-Identifier: MIT
#include "libopagent/jvmti/source_map.h"

#include <jvmticmlr.h>
#include <stdbool.h>
#include <stdlib.h>

/// Leaves out a line that says the same as the one before it.
static void add_line(struct source_map* map, struct op_code_line line)
{
    if (map->line_count != 0) {
        const struct op_code_line* last = &map->lines[map->line_count - 1];
        if (last->filename == line.filename && last->lineno == line.lineno && last->call == line.call)
            return;
    }
    map->lines[map->line_count++] = line;
}

/// The call's number; it is added if it is new. Each method has one copy of its name, so pointers tell.
static unsigned number_of_call(struct source_map* map, struct op_inlined_call wanted)
{
    for (size_t number = map->call_count; number > wanted.caller; --number) {
        const struct op_inlined_call* known = &map->calls[number - 1];
        if (known->caller == wanted.caller && known->symbol_name == wanted.symbol_name &&
            known->lineno == wanted.lineno)
            return (unsigned)number;
    }
    map->calls[map->call_count++] = wanted;
    return (unsigned)map->call_count;
}

/// The JVM lists the frames innermost first. One whose method has no name counts as its caller's line.
static struct op_code_line line_of_frames(struct source_map* map, const PCStackInfo* frames,
                                          struct method_cache* methods)
{
    struct op_code_line line = {0};
    for (jint level = frames->numstackframes - 1; level >= 0; --level) {
        const struct java_method* method = method_cache_find(methods, frames->methods[level]);
        if (!method)
            break;
        const bool is_inlined = level != frames->numstackframes - 1;
        if (is_inlined) {
            const struct op_inlined_call call = {method->name, line.filename, line.lineno, line.call};
            line.call = number_of_call(map, call);
        }
        line.filename = method->file;
        line.lineno = java_line_at(method, frames->bcis[level]);
    }
    return line;
}

/// Each of HotSpot's entries describes the instructions that end at its pc, as a return address does its
/// call.
static void map_inlined_frames(struct source_map* map, const struct compilation* compiled,
                               const jvmtiCompiledMethodLoadInlineRecord* record,
                               struct method_cache* methods)
{
    size_t frame_count = 1;
    for (jint i = 0; i < record->numpcs; ++i)
        frame_count += (size_t)record->pcinfo[i].numstackframes;
    map->lines = calloc((size_t)record->numpcs + 1, sizeof *map->lines);
    map->calls = calloc(frame_count, sizeof *map->calls);
    if (!map->lines || !map->calls)
        return;

    uint64_t described_up_to = compiled->start;
    for (jint i = 0; i < record->numpcs && described_up_to < compiled->end; ++i) {
        const uint64_t end = (uintptr_t)record->pcinfo[i].pc;
        if (end <= described_up_to)
            continue;
        struct op_code_line line = line_of_frames(map, &record->pcinfo[i], methods);
        line.vma = described_up_to;
        add_line(map, line);
        described_up_to = end;
    }
    // The rest is stubs and handlers, which have no line.
    if (described_up_to < compiled->end)
        add_line(map, (struct op_code_line){.vma = described_up_to, .filename = compiled->method->file});
}

/// For a JVM that tells nothing of inlining. Each of these entries describes the code from its address on.
static void map_locations(struct source_map* map, const struct compilation* compiled)
{
    map->lines = calloc((size_t)compiled->location_count, sizeof *map->lines);
    uint64_t lowest = compiled->start;
    for (jint i = 0; map->lines && i < compiled->location_count; ++i) {
        const jvmtiAddrLocationMap* entry = &compiled->locations[i];
        const uint64_t address = (uintptr_t)entry->start_address;
        if (address < lowest || address >= compiled->end)
            continue;
        const unsigned line = java_line_at(compiled->method, entry->location);
        add_line(map, (struct op_code_line){address, compiled->method->file, line});
        lowest = address;
    }
}

static const jvmtiCompiledMethodLoadInlineRecord* find_inline_record(const void* compile_info)
{
    for (const jvmtiCompiledMethodLoadRecordHeader* header = compile_info; header; header = header->next)
        if (header->kind == JVMTI_CMLR_INLINE_INFO && header->majorinfoversion == JVMTI_CMLR_MAJOR_VERSION_1)
            return (const jvmtiCompiledMethodLoadInlineRecord*)header;
    return NULL;
}

struct source_map source_map_of(const struct compilation* compiled, struct method_cache* methods)
{
    struct source_map map = {0};
    const jvmtiCompiledMethodLoadInlineRecord* record = find_inline_record(compiled->compile_info);
    if (record && record->numpcs > 0)
        map_inlined_frames(&map, compiled, record, methods);
    else if (compiled->locations && compiled->location_count > 0)
        map_locations(&map, compiled);
    return map;
}

void source_map_free(struct source_map* map)
{
    free(map->lines);
    free(map->calls);
}
