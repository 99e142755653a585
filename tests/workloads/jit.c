/* jit map|dump|nothing anonymous|memfd: runs "first" for 0.2 s, and then "second" for 0.4 s at the same
 * address. */
#include "burn.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}; /* dec %rdi; jnz; ret */

static void announce_in_dump(FILE* file, const char* name, void* code)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const uint64_t size = 56 + strlen(name) + 1 + sizeof loop;
    const uint64_t fields[] = {size << 32,
                               now.tv_sec * 1000000000ULL + now.tv_nsec,
                               0,
                               (uintptr_t)code,
                               (uintptr_t)code,
                               sizeof loop,
                               0};
    fwrite(fields, sizeof fields, 1, file);
    fwrite(name, strlen(name) + 1, 1, file);
    fwrite(loop, sizeof loop, 1, file); /* buffered until exit */
}

int main(int argc, char** argv)
{
    if (argc != 3)
        return 2;
    const int is_dump = strcmp(argv[1], "dump") == 0;
    char path[64];
    snprintf(path, sizeof path, is_dump ? "/tmp/jit-%d.dump" : "/tmp/perf-%d.map", getpid());
    FILE* file = fopen(strcmp(argv[1], "nothing") == 0 ? "/dev/null" : path, "w+");
    if (is_dump) {
        const uint32_t header[10] = {0x4a695444, 1, 40, 62};
        fwrite(header, sizeof header, 1, file);
        if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
            return 1;
    }
    const int fd = strcmp(argv[2], "memfd") == 0 ? memfd_create("code", 0) : -1;
    if (fd >= 0 && ftruncate(fd, 4096) != 0)
        return 1;
    void* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
    memcpy(code, loop, sizeof loop);
    for (int round = 1; round <= 2; ++round) {
        const char* name = round == 1 ? "first" : "second";
        if (is_dump) {
            announce_in_dump(file, name, code);
        } else {
            fprintf(file, "%lx %zx %s\n", (unsigned long)code, sizeof loop, name);
            fflush(file);
        }
        REPEAT_FOR(0.2 * round)
            ((void (*)(long))code)(1000000);
    }
    return 0;
}
