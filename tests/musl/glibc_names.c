// What Debian's static libraries call in glibc, and musl lacks. Our own code cannot come to rely on these,
// since no header of musl declares them.
#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <regex.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/sysmacros.h>
#include <sys/types.h>

char __libc_single_threaded = 0;

uint32_t arc4random(void)
{
    uint32_t value = 0;
    if (getrandom(&value, sizeof value, 0) != sizeof value)
        abort();
    return value;
}

unsigned gnu_dev_major(dev_t device)
{
    return major(device);
}
unsigned gnu_dev_minor(dev_t device)
{
    return minor(device);
}
dev_t gnu_dev_makedev(unsigned high, unsigned low)
{
    return makedev(high, low);
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

int glob_pattern_p(const char* pattern, int quote)
{
    return strpbrk(pattern, "*?[") != NULL;
}

// _FORTIFY_SOURCE's variants, here without their checks.
#define WITH_ARGUMENTS(call)                                                                                 \
    va_list arguments;                                                                                       \
    va_start(arguments, format);                                                                             \
    const int result = (call);                                                                               \
    va_end(arguments);                                                                                       \
    return result

int __printf_chk(int flag, const char* format, ...)
{
    WITH_ARGUMENTS(vprintf(format, arguments));
}
int __fprintf_chk(FILE* file, int flag, const char* format, ...)
{
    WITH_ARGUMENTS(vfprintf(file, format, arguments));
}
int __asprintf_chk(char** text, int flag, const char* format, ...)
{
    WITH_ARGUMENTS(vasprintf(text, format, arguments));
}
int __sprintf_chk(char* text, int flag, size_t room, const char* format, ...)
{
    WITH_ARGUMENTS(vsprintf(text, format, arguments));
}
int __snprintf_chk(char* text, size_t size, int flag, size_t room, const char* format, ...)
{
    WITH_ARGUMENTS(vsnprintf(text, size, format, arguments));
}
int __vfprintf_chk(FILE* file, int flag, const char* format, va_list arguments)
{
    return vfprintf(file, format, arguments);
}
int __vasprintf_chk(char** text, int flag, const char* format, va_list arguments)
{
    return vasprintf(text, format, arguments);
}
int __vsnprintf_chk(char* text, size_t size, int flag, size_t room, const char* format, va_list arguments)
{
    return vsnprintf(text, size, format, arguments);
}
void* __memcpy_chk(void* to, const void* from, size_t size, size_t room)
{
    return memcpy(to, from, size);
}
char* __strcat_chk(char* to, const char* from, size_t room)
{
    return strcat(to, from);
}

const unsigned short** __ctype_b_loc(void);
const int32_t** __ctype_tolower_loc(void);
const int32_t** __ctype_toupper_loc(void);

/// The "C" locale, for std::locale, which only the tests' libraries use. libstdc++ reads three tables out of
/// glibc's structure. To musl, one that starts with null pointers is the "C" locale too.
void* __wrap___newlocale(int categories, const char* name, void* base)
{
    static struct {
        void* categories[13];
        const void *classes, *to_lower, *to_upper;
    } c_locale;
    c_locale.classes = *__ctype_b_loc();
    c_locale.to_lower = *__ctype_tolower_loc();
    c_locale.to_upper = *__ctype_toupper_loc();
    return &c_locale;
}

int __real_regexec(const regex_t* pattern, const char* text, size_t count, regmatch_t* matches, int flags);

/// For GoogleTest, which asks for one match. glibc's offsets are half as wide as musl's.
int __wrap_regexec(const regex_t* pattern, const char* text, size_t count, int offsets[2], int flags)
{
    regmatch_t match = {0};
    const int result = __real_regexec(pattern, text, 1, &match, flags);
    offsets[0] = (int)match.rm_so;
    offsets[1] = (int)match.rm_eo;
    return result;
}

/// The start of glibc's struct dl_find_object.
struct found_object {
    unsigned long long flags;
    void *start, *end, *link_map, *eh_frame_hdr;
};

static int take_eh_frame_hdr(struct dl_phdr_info* object, size_t size, void* result)
{
    for (int index = 0; index < object->dlpi_phnum; ++index)
        if (object->dlpi_phdr[index].p_type == PT_GNU_EH_FRAME)
            ((struct found_object*)result)->eh_frame_hdr =
                (void*)(object->dlpi_addr + object->dlpi_phdr[index].p_vaddr);
    return 1;
}

/// libgcc finds the unwind tables by this. A static program has one object.
int _dl_find_object(void* address, struct found_object* result)
{
    *result = (struct found_object){0};
    dl_iterate_phdr(take_eh_frame_hdr, result);
    return 0;
}

struct thread_destructor {
    void (*destroy)(void*);
    void* object;
    struct thread_destructor* earlier;
};
static pthread_key_t thread_destructors;

static void run_thread_destructors(void* latest)
{
    for (struct thread_destructor* next = latest; next;) {
        const struct thread_destructor due = *next;
        free(next);
        due.destroy(due.object);
        next = due.earlier;
    }
}

static void make_key(void)
{
    pthread_key_create(&thread_destructors, run_thread_destructors);
}

/// Has a thread_local object destroyed when its thread ends.
int __cxa_thread_atexit_impl(void (*destroy)(void*), void* object, void* library)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    struct thread_destructor* added = malloc(sizeof *added);
    if (!added)
        return -1;
    *added = (struct thread_destructor){destroy, object, pthread_getspecific(thread_destructors)};
    return pthread_setspecific(thread_destructors, added);
}
