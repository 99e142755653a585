// A JIT with an agent as one is written for OProfile. It declares the interface itself, as OProfile does.
#include "burn.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct debug_line_info {
    unsigned long vma;
    unsigned int lineno;
    char const* filename;
};
void* op_open_agent(void);
int op_close_agent(void* agent);
int op_write_native_code(void* agent, char const* name, uint64_t vma, void const* code, unsigned size);
int op_write_debug_line_info(void* agent, void const* code, size_t count, struct debug_line_info const* rows);
int op_unload_native_code(void* agent, uint64_t vma);

/// Four NOPs; a loop of dec %rdi and jnz; ret.
static const char count_down[] = "\x90\x90\x90\x90\x48\xff\xcf\x75\xfb\xc3";
enum { loop_start = 4, code_size = sizeof count_down - 1 };

static void must(int result)
{
    if (result != 0)
        abort();
}

static void run_code(char* code)
{
    REPEAT_FOR(0.15)
        ((void (*)(long))code)(1000000);
}

int main(void)
{
    char* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const uintptr_t start = (uintptr_t)code;
    memcpy(code, count_down, code_size);
    void* agent = op_open_agent();

    const struct debug_line_info rows[] = {{start + loop_start, 2, "toy.src"}, {start, 1, "toy.src"}};
    must(op_write_native_code(agent, "with_lines", start, code, code_size));
    must(op_write_debug_line_info(agent, code, 2, rows));
    run_code(code);

    if (fork() == 0) {
        must(op_write_native_code(agent, "in_child", start, code, code_size));
        run_code(code);
        return 0;
    }
    wait(NULL);
    run_code(code);

    must(op_unload_native_code(agent, start));
    run_code(code);

    must(op_close_agent(agent));
    agent = op_open_agent();
    must(op_write_native_code(agent, "without_code", start, NULL, code_size));
    run_code(code);
    return op_close_agent(agent);
}
