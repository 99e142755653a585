// SPDX-License-Identifier: MIT
#include "libopagent/jvmti/java_method.h"

#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void give_back(jvmtiEnv* jvmti, void* memory)
{
    (*jvmti)->Deallocate(jvmti, memory);
}

/// The ten bits of the UTF-16 surrogate that three bytes encode, or -1. `kind` is 0xa0 for a high surrogate,
/// and 0xb0 for a low one.
static int surrogate_bits(const unsigned char* bytes, unsigned kind)
{
    const int is_surrogate = bytes[0] == 0xed && (bytes[1] & 0xf0U) == kind && (bytes[2] & 0xc0) == 0x80;
    return is_surrogate ? (bytes[1] & 0x0f) << 6 | (bytes[2] & 0x3f) : -1;
}

/// The JVM's modified UTF-8 has a character above U+FFFF as two surrogates of three bytes each, where UTF-8
/// has four bytes. Converts in place.
static void convert_to_utf8(char* text)
{
    unsigned char* out = (unsigned char*)text;
    const unsigned char* in = out;
    while (*in) {
        const int high = surrogate_bits(in, 0xa0);
        const int low = high < 0 ? -1 : surrogate_bits(in + 3, 0xb0);
        if (low < 0) {
            *out++ = *in++;
            continue;
        }
        const int code_point = 0x10000 + (high << 10 | low);
        *out++ = (unsigned char)(0xf0 | code_point >> 18);
        for (int shift = 12; shift >= 0; shift -= 6)
            *out++ = (unsigned char)(0x80 | (code_point >> shift & 0x3f));
        in += 6;
    }
    *out = 0;
}

static char* method_name(jvmtiEnv* jvmti, jmethodID id, const char* class_signature)
{
    char* name = NULL;
    char* descriptor = NULL;
    if ((*jvmti)->GetMethodName(jvmti, id, &name, &descriptor, NULL) != JVMTI_ERROR_NONE)
        return NULL;
    char* whole = NULL;
    if (asprintf(&whole, "%s%s%s", class_signature, name, descriptor) < 0)
        whole = NULL;
    else
        convert_to_utf8(whole);
    give_back(jvmti, name);
    give_back(jvmti, descriptor);
    return whole;
}

/// A class knows only its file's base name. The folder is its package, from a signature "Lcom/shop/Cart;".
static char* source_path(jvmtiEnv* jvmti, jclass holder, const char* class_signature)
{
    char* base_name = NULL;
    if ((*jvmti)->GetSourceFileName(jvmti, holder, &base_name) != JVMTI_ERROR_NONE)
        return NULL;
    const char* package = class_signature + 1;
    const char* last_slash = strrchr(class_signature, '/');
    const int folder_length = last_slash && !strchr(base_name, '/') ? (int)(last_slash + 1 - package) : 0;
    char* path = NULL;
    if (asprintf(&path, "%.*s%s", folder_length, package, base_name) < 0)
        path = NULL;
    else
        convert_to_utf8(path);
    give_back(jvmti, base_name);
    return path;
}

/// The JVM frees the reference to the class when the event's callback returns.
static void ask_about(jvmtiEnv* jvmti, struct java_method* method)
{
    jclass holder = NULL;
    char* class_signature = NULL;
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, method->id, &holder) != JVMTI_ERROR_NONE)
        return;
    if ((*jvmti)->GetClassSignature(jvmti, holder, &class_signature, NULL) != JVMTI_ERROR_NONE)
        return;
    method->name = method_name(jvmti, method->id, class_signature);
    method->file = source_path(jvmti, holder, class_signature);
    give_back(jvmti, class_signature);
    if ((*jvmti)->GetLineNumberTable(jvmti, method->id, &method->line_count, &method->lines) !=
        JVMTI_ERROR_NONE) {
        method->line_count = 0;
        method->lines = NULL;
    }
}

static int compare_ids(const void* one, const void* other)
{
    const uintptr_t left = (uintptr_t)((const struct java_method*)one)->id;
    const uintptr_t right = (uintptr_t)((const struct java_method*)other)->id;
    return (left > right) - (left < right);
}

static struct java_method* add_method(struct method_cache* cache, jmethodID id)
{
    struct java_method* method = malloc(sizeof *method);
    if (!method)
        return NULL;
    *method = (struct java_method){.id = id, .next_in_cache = cache->newest};
    if (!tsearch(method, &cache->tree, compare_ids)) {
        free(method);
        return NULL;
    }
    cache->newest = method;
    ask_about(cache->jvmti, method);
    return method;
}

const struct java_method* method_cache_find(struct method_cache* cache, jmethodID id)
{
    const struct java_method wanted = {.id = id};
    struct java_method** node = tfind(&wanted, &cache->tree, compare_ids);
    const struct java_method* method = node ? *node : add_method(cache, id);
    return method && method->name ? method : NULL;
}

void method_cache_free(struct method_cache* cache)
{
    for (struct java_method* method = cache->newest; method; method = method->next_in_cache) {
        free(method->name);
        free(method->file);
        give_back(cache->jvmti, method->lines);
    }
    tdestroy(cache->tree, free);
}

unsigned java_line_at(const struct java_method* method, jlocation bytecode_index)
{
    // HotSpot gives a method's prologue a negative index. A class file's table may be in any order.
    const jlocation wanted = bytecode_index < 0 ? 0 : bytecode_index;
    const jvmtiLineNumberEntry* nearest = NULL;
    for (jint i = 0; i < method->line_count; ++i) {
        const jvmtiLineNumberEntry* entry = &method->lines[i];
        if (entry->start_location <= wanted && (!nearest || entry->start_location > nearest->start_location))
            nearest = entry;
    }
    return nearest ? (unsigned)nearest->line_number : 0;
}
