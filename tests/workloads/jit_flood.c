/* jit_flood lines: a small jitdump whose line tables name a long file 16,384 times each. Runs them all.
 * jit_flood maps PROCESSES FUNCTIONS: each process announces "hot", and then that many other functions, in
 * its perf map. All run "hot", and live until the last has. */
#include "burn.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}; /* dec %rdi; jnz; ret */

static char* new_code(void)
{
    char* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memcpy(code, loop, sizeof loop);
}

static void run_code(char* code, double seconds)
{
    REPEAT_FOR(seconds)
        ((void (*)(long))code)(1000000);
}

static void write_lines(FILE* dump, const char* code)
{
    enum { rows = 16384, long_name = 4000 };
    static char name[long_name + 1];
    memset(name, 'f', long_name);
    const uint64_t size = 32 + rows * 18 + long_name - 1;
    const uint64_t head[] = {size << 32 | 2, 0, (uintptr_t)code, rows};
    fwrite(head, sizeof head, 1, dump);
    for (uint64_t row = 0; row < rows; ++row) {
        const uint64_t fields[] = {(uintptr_t)code + row, row + 1};
        fwrite(fields, sizeof fields, 1, dump);
        fputs(row == 0 ? name : "\xff", dump);
        fputc(0, dump);
    }
}

static void write_code(FILE* dump, const char* code)
{
    const uint64_t size = 56 + sizeof "hot" + sizeof loop;
    const uint64_t head[] = {size << 32, 0, 0, (uintptr_t)code, (uintptr_t)code, sizeof loop, 0};
    fwrite(head, sizeof head, 1, dump);
    fwrite("hot", sizeof "hot", 1, dump);
    fwrite(loop, sizeof loop, 1, dump);
}

static int flood_with_lines(void)
{
    FILE* dump = fopen("jit-1.dump", "w+");
    const uint32_t header[10] = {0x4a695444, 1, 40, 62};
    fwrite(header, sizeof header, 1, dump);
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
        return 1;
    for (int function = 0; function < 4; ++function) {
        char* code = new_code();
        write_lines(dump, code);
        write_code(dump, code);
        fflush(dump);
        run_code(code, 0.1);
    }
    return 0;
}

static void announce_and_run(long functions)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE* map = fopen(path, "w");
    char* code = new_code();
    fprintf(map, "%lx %zx hot\n", (unsigned long)code, sizeof loop);
    for (long function = 1; function <= functions; ++function)
        fprintf(map, "%lx 8 cold%ld\n", (unsigned long)code + 16 * function, function);
    fclose(map);
    run_code(code, 0.02);
}

static int flood_with_maps(long processes, long functions)
{
    int may_end[2], has_run[2];
    char byte = 0;
    if (pipe(may_end) != 0 || pipe(has_run) != 0)
        return 1;
    for (long process = 0; process < processes; ++process) {
        if (fork() == 0) {
            close(may_end[1]);
            announce_and_run(functions);
            return write(has_run[1], &byte, 1) != 1 || read(may_end[0], &byte, 1) != 0;
        }
        if (read(has_run[0], &byte, 1) != 1)
            return 1;
    }
    close(may_end[1]);
    while (wait(NULL) > 0) {
    }
    return 0;
}

int main(int argc, char** argv)
{
    if (argc == 4)
        return flood_with_maps(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10));
    return flood_with_lines();
}
