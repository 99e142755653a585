// Makes the calls of libopagent that its argument names, and checks their results. The test checks the dump.
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <opagent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAILS_WITH(cause, call) (errno = 0, assert((call) == -1 && errno == (cause)))

static op_agent_t agent;

static int announce(const char* name, uint64_t start)
{
    return op_write_native_code(agent, name, start, "code", 4);
}

static int add_line(unsigned long address, unsigned line)
{
    const struct debug_line_info row = {address, line, "a.src"};
    return op_write_debug_line_info(agent, NULL, 1, &row);
}

static void refusals(void)
{
    assert(op_major_version() == 1 && op_minor_version() == 0);
    FAILS_WITH(EINVAL, op_close_agent(NULL));
    FAILS_WITH(EINVAL, op_write_native_code(NULL, "f", 16, NULL, 4));
    FAILS_WITH(EINVAL, op_write_debug_line_info(NULL, NULL, 0, NULL));
    FAILS_WITH(EINVAL, op_unload_native_code(NULL, 16));
    FAILS_WITH(EINVAL, announce(NULL, 16));
    FAILS_WITH(EINVAL, announce("f", UINT64_MAX));
    FAILS_WITH(EINVAL, op_write_debug_line_info(agent, NULL, 1, NULL));
    const struct op_code_line outside = {20, "a.src", 1, 0}, of_a_call = {16, "a.src", 1, 1};
    const struct op_inlined_call own_caller = {"g", "a.src", 1, 1};
    FAILS_WITH(EINVAL, op_write_code_with_lines(agent, "f", 16, NULL, 4, 1, &outside, 0, NULL));
    FAILS_WITH(EINVAL, op_write_code_with_lines(agent, "f", 16, NULL, 4, 1, &of_a_call, 0, NULL));
    FAILS_WITH(EINVAL, op_write_code_with_lines(agent, "f", 16, NULL, 4, 1, &of_a_call, 1, &own_caller));
    assert(op_write_debug_line_info(agent, NULL, 0, NULL) == 0 && op_unload_native_code(agent, 16) == 0);

    const op_agent_t second = op_open_agent();
    assert(op_close_agent(second) == 0 && announce("kept", 16) == 0 && op_close_agent(agent) == 0);
    FAILS_WITH(EINVAL, announce("f", 16));
    FAILS_WITH(EINVAL, op_close_agent(agent));
}

static void lines(void)
{
    assert(announce("f", 16) == 0 && announce("g", 32) == 0 && add_line(16, 1) == 0 && add_line(18, 2) == 0);
    assert(add_line(48, 3) == 0 && announce("lines_first", 48) == 0);
    assert(announce("over_g", 34) == 0 && add_line(32, 4) == 0);
}

static void failed_writes(void)
{
    const void* unreadable = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    FAILS_WITH(EFAULT, op_write_native_code(agent, "torn", 16, unreadable, 4));
    const struct rlimit small = {1000, 1000};
    assert(setrlimit(RLIMIT_FSIZE, &small) == 0);
    FAILS_WITH(EFBIG, op_write_native_code(agent, "large", 16, NULL, 1000));
    assert(announce("kept", 16) == 0);
}

static void closed_descriptors(void)
{
    for (int fd = 3; fd < 64; ++fd)
        close(fd);
    const int own = open("own", O_WRONLY | O_CREAT, 0600);
    assert(announce("kept", 16) == 0 && op_close_agent(agent) == 0);
    assert(lseek(own, 0, SEEK_END) == 0);
}

static void huge_code(void)
{
    assert(op_write_native_code(agent, "huge", 1 << 30, NULL, 20 << 20) == 0);
}

static void* compile_many(void* base)
{
    for (unsigned i = 0; i < 200; ++i) {
        const uintptr_t start = *(uintptr_t*)base + 16 * i;
        assert(announce("f", start) == 0 && add_line(start, i + 1) == 0);
    }
    return NULL;
}

static void threads_and_forks(void)
{
    uintptr_t bases[] = {0x10000, 0x20000, 0x30000, 0x40000};
    pthread_t threads[4];
    for (int i = 0; i < 4; ++i)
        assert(pthread_create(&threads[i], NULL, compile_many, &bases[i]) == 0);
    for (int child = 0; child < 10; ++child) {
        const int writes = child % 2;
        if (fork() == 0)
            _exit(writes ? announce("in_child", 16) : 0);
        int status = 0;
        assert(wait(&status) > 0 && status == 0);
    }
    for (int i = 0; i < 4; ++i)
        pthread_join(threads[i], NULL);
}

int main(int argc, char** argv)
{
    const struct {
        const char* name;
        void (*run)(void);
    } cases[] = {{"refusals", refusals},           {"lines", lines},
                 {"failed_writes", failed_writes}, {"closed_descriptors", closed_descriptors},
                 {"huge_code", huge_code},         {"threads_and_forks", threads_and_forks}};
    agent = op_open_agent();
    if (!agent) {
        perror("op_open_agent");
        return 2;
    }
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof cases[0]; ++i) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 1;
}
