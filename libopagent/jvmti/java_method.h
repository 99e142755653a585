// SPDX-License-Identifier: MIT
// What the JVM tells of its methods.
#pragma once

#include <jvmti.h>

struct java_method {
    jmethodID id;
    char* name; ///< as OProfile has it: "Lcom/shop/Cart;total(I)J". NULL if the class has been unloaded
    char* file; ///< below a source root: "com/shop/Cart.java". NULL if the class does not say
    jvmtiLineNumberEntry* lines;
    jint line_count;
    struct java_method* next_in_cache;
};

/// The methods that one compilation refers to, each asked for once.
struct method_cache {
    jvmtiEnv* jvmti;
    void* tree;
    struct java_method* newest;
};

/// NULL if the method has no name, or memory has run out.
const struct java_method* method_cache_find(struct method_cache* cache, jmethodID id);
void method_cache_free(struct method_cache* cache);

/// The source line of a bytecode index, or 0.
unsigned java_line_at(const struct java_method* method, jlocation bytecode_index);
