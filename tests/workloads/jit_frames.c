/* jit_frames monotonic|tsc|realtime: a JIT whose code keeps no frame pointers, and whose jitdump has
 * unwinding records. "outer" calls "first" for 0.2 s, and then "second", which has another frame at the same
 * address. */
#include "burn.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <x86intrin.h>

static int dump;
static const char* clock_name;

static uint64_t stamp(void)
{
    if (strcmp(clock_name, "tsc") == 0)
        return __rdtsc();
    struct timespec now;
    clock_gettime(strcmp(clock_name, "realtime") == 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void put(const void* bytes, size_t size)
{
    if (write(dump, bytes, size) != (ssize_t)size)
        _exit(1);
}

/* Makes: sub $frame, %rsp; BODY; add $frame, %rsp; jmp *%rdx. The last leads to a ret, but only the unwinding
 * record tells that. */
static void compile(unsigned char* code, const char* name, unsigned char frame, const char* body)
{
    const unsigned char body_size = strlen(body), size = 4 + body_size + 4 + 2;
    memcpy(code, (unsigned char[]){0x48, 0x83, 0xec, frame}, 4);
    memcpy(code + 4, body, body_size + 1); /* the zero is overwritten next */
    memcpy(code + 4 + body_size, (unsigned char[]){0x48, 0x83, 0xc4, frame, 0xff, 0xe2}, 6);

    enum { advance = 0x40, def_cfa_offset = 0x0e };
    const unsigned char cie[24] = {20, 0, 0,    0,  0, 0,    0,    0, 1, 'z',  'R',
                                   0,  1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1};
    const int32_t fde[4] = {20, sizeof cie + 4, -((size + 7) & ~7) - (int)sizeof cie - 8, size};
    const unsigned char rows[8] = {
        0, advance | 4, def_cfa_offset, frame + 8, advance | (body_size + 4), def_cfa_offset, 8};
    const uint64_t data_size = sizeof cie + sizeof fde + sizeof rows;
    const uint64_t unwinding[] = {(40 + data_size) << 32 | 4, stamp(), data_size, 0, data_size};
    put(unwinding, sizeof unwinding);
    put(cie, sizeof cie);
    put(fde, sizeof fde);
    put(rows, sizeof rows);

    const uint64_t load[] = {
        (56 + strlen(name) + 1 + size) << 32, stamp(), 0, (uintptr_t)code, (uintptr_t)code, size, 0};
    put(load, sizeof load);
    put(name, strlen(name) + 1);
    put(code, size);
}

KEEP void run(void* outer, void* inner, void* ret)
{
    REPEAT_FOR(0.2)
        ((void (*)(long, void*, void*))outer)(1000000, inner, ret);
}

int main(int argc, char** argv)
{
    if (argc != 2)
        return 2;
    clock_name = argv[1];
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    dump = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
    const uint32_t header[10] = {0x4a695444, 1, 40, 62, [8] = strcmp(clock_name, "tsc") == 0};
    put(header, sizeof header);
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED)
        return 1;
    unsigned char* code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned char *inner = code + 64, *ret = code + 128;
    *ret = 0xc3;
    compile(code, "outer", 24, "\xff\xd6"); /* call *%rsi */
    for (int round = 0; round < 2; ++round) {
        compile(inner, round == 0 ? "first" : "second", 8 + 32 * round,
                "\x48\xff\xcf\x75\xfb"); /* dec %rdi; jnz */
        run(code, inner, ret);
    }
    return 0;
}
