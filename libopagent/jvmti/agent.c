// SPDX-License-Identifier: MIT
// A JVMTI agent that announces a JVM's compiled methods, stubs and interpreter through libopagent.
#include "libopagent/jvmti/source_map.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define COMPLAIN(format, ...) fprintf(stderr, "jvmti_oprofile: " format "\n", __VA_ARGS__)

/// Both are set before any event is enabled. The handle is never closed, since events come until the very
/// end.
static op_agent_t dump;
static bool is_debugging;

/// A full disk would fail each call, so only the first failure is told.
static void check_write(int result)
{
    static atomic_flag has_complained = ATOMIC_FLAG_INIT;
    if (result != 0 && !atomic_flag_test_and_set(&has_complained))
        COMPLAIN("some code will have no name in profiles, since the jitdump cannot be written: %s; "
                 "set JITDUMPDIR to a folder with room",
                 strerror(errno));
}

static void trace(const char* what, const void* code, jint size)
{
    if (is_debugging)
        COMPLAIN("%p %d %s", code, (int)size, what);
}

static void JNICALL on_method_load(jvmtiEnv* jvmti, jmethodID id, jint size, const void* code,
                                   jint map_length, const jvmtiAddrLocationMap* map, const void* compile_info)
{
    struct method_cache methods = {jvmti};
    const struct java_method* method = method_cache_find(&methods, id);
    if (method) {
        const uint64_t start = (uintptr_t)code;
        const struct compilation compiled = {method, start,      start + (unsigned)size,
                                             map,    map_length, compile_info};
        struct source_map source = source_map_of(&compiled, &methods);
        trace(method->name, code, size);
        int result =
            op_write_code_with_lines(dump, method->name, start, code, (unsigned)size, source.line_count,
                                     source.lines, source.call_count, source.calls);
        if (result != 0 && errno == E2BIG)
            result = op_write_native_code(dump, method->name, start, code, (unsigned)size);
        check_write(result);
        source_map_free(&source);
    }
    method_cache_free(&methods);
}

static void JNICALL on_method_unload(jvmtiEnv* jvmti, jmethodID id, const void* code)
{
    (void)jvmti;
    (void)id;
    trace("unloaded", code, 0);
    check_write(op_unload_native_code(dump, (uintptr_t)code));
}

static void JNICALL on_stub(jvmtiEnv* jvmti, const char* name, const void* code, jint size)
{
    (void)jvmti;
    trace(name, code, size);
    check_write(op_write_native_code(dump, name, (uintptr_t)code, code, (unsigned)size));
}

/// Methods that were compiled while the JVM booted have had no event.
static void JNICALL on_vm_init(jvmtiEnv* jvmti, JNIEnv* jni, jthread thread)
{
    (void)jni;
    (void)thread;
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

static jvmtiError ask_for_events(jvmtiEnv* jvmti)
{
    const jvmtiCapabilities needed = {.can_generate_compiled_method_load_events = 1};
    jvmtiError error = (*jvmti)->AddCapabilities(jvmti, &needed);
    if (error != JVMTI_ERROR_NONE)
        return error;
    // Without these, methods only lack their lines.
    const jvmtiCapabilities wanted = {.can_get_line_numbers = 1, .can_get_source_file_name = 1};
    (*jvmti)->AddCapabilities(jvmti, &wanted);

    const jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init,
                                           .CompiledMethodLoad = on_method_load,
                                           .CompiledMethodUnload = on_method_unload,
                                           .DynamicCodeGenerated = on_stub};
    error = (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);

    const jvmtiEvent events[] = {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
                                 JVMTI_EVENT_COMPILED_METHOD_LOAD, JVMTI_EVENT_DYNAMIC_CODE_GENERATED};
    for (size_t i = 0; i < sizeof events / sizeof events[0] && error == JVMTI_ERROR_NONE; ++i)
        error = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
    return error;
}

/// The JVM calls its agents one at a time. NULL after a failure, which it has told.
static jvmtiEnv* start_agent(JavaVM* vm, const char* options)
{
    is_debugging = options && strcmp(options, "debug") == 0;
    if (options && *options && !is_debugging)
        COMPLAIN("the option '%s' is ignored; give debug or version", options);

    jvmtiEnv* jvmti = NULL;
    if ((*vm)->GetEnv(vm, (void**)&jvmti, JVMTI_VERSION_1_0) != JNI_OK) {
        COMPLAIN("%s",
                 "Java code will have no names in profiles, since this JVM has no JVMTI; use the server VM");
        return NULL;
    }
    if (!dump)
        dump = op_open_agent();
    if (!dump) {
        COMPLAIN("Java code will have no names in profiles, since no jitdump can be made: %s; "
                 "set JITDUMPDIR to a writable folder that is not mounted noexec",
                 strerror(errno));
        return NULL;
    }
    const jvmtiError error = ask_for_events(jvmti);
    if (error != JVMTI_ERROR_NONE) {
        COMPLAIN(
            "Java code will have no names in profiles, since the JVM refused its events with JVMTI error %d",
            (int)error);
        (*jvmti)->DisposeEnvironment(jvmti);
        return NULL;
    }
    return jvmti;
}

/// Null until the agent runs. It may be loaded several times, by the command line and by jcmd.
static jvmtiEnv* running;

static bool prints_version(const char* options)
{
    const bool is_wanted = options && strcmp(options, "version") == 0;
    if (is_wanted)
        COMPLAIN("opsuite %s, libopagent version %d.%d", OPSUITE_VERSION, op_major_version(),
                 op_minor_version());
    return is_wanted;
}

/// An error would end the JVM. As in OProfile, that is what the option `version` does; no failure is worth
/// it.
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* reserved)
{
    (void)reserved;
    if (prints_version(options))
        return JNI_ERR;
    if (!running)
        running = start_agent(vm, options);
    return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void* reserved)
{
    (void)reserved;
    if (prints_version(options) || running)
        return JNI_OK;
    running = start_agent(vm, options);
    if (!running)
        return JNI_ERR;
    (*running)->GenerateEvents(running, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    (*running)->GenerateEvents(running, JVMTI_EVENT_COMPILED_METHOD_LOAD);
    return JNI_OK;
}
