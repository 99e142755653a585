// SPDX-License-Identifier: MIT
// Turns what the JVM tells of a compiled method into libopagent's lines and inlined calls.
#pragma once

#include "libopagent/jvmti/java_method.h"
#include "libopagent/opagent.h"

/// The arguments of a CompiledMethodLoad event.
struct compilation {
    const struct java_method* method;
    uint64_t start;
    uint64_t end;
    const jvmtiAddrLocationMap* locations; ///< may be NULL
    jint location_count;
    const void* compile_info; ///< may be NULL
};

/// Its names belong to the method_cache. It is empty if the JVM tells nothing, or memory has run out.
struct source_map {
    struct op_code_line* lines;
    size_t line_count;
    struct op_inlined_call* calls;
    size_t call_count;
};

struct source_map source_map_of(const struct compilation* compiled, struct method_cache* methods);
void source_map_free(struct source_map* map);
