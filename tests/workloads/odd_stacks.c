/* Stacks that unwind tables alone do not give. Build it with frame pointers, for x86-64 or AArch64.
 * Each function named in_* spends argv[1] seconds. */
#include "burn.h"

#include <pthread.h>
#include <stdlib.h>
#include <ucontext.h>

#define NO_TAIL_CALL __asm__ volatile("")
#define FUNCTION(name, code)                                                                                 \
    __asm__(".text\n.p2align 4\n.type " name ", %function\n" name ":\n" code "\n.size " name ", . - " name)
/* Takes more stack than any copy has. Pages that were never touched would end the copy. */
#define WIDE_FRAME                                                                                           \
    volatile char wide[100000];                                                                              \
    for (unsigned i = 0; i < sizeof wide; i += 512)                                                          \
    wide[i] = 0

typedef void task(void);
void in_assembly(long rounds);
void no_table(task* callee);
void wrong_table(task* callee);
void on_stack(task* callee, void* top);
void trampoline(task* callee, void* top);
void jump_to(task* callee, void* top, task* planted);

#ifdef __x86_64__
FUNCTION("in_assembly", "1: dec %rdi; jnz 1b; ret");
FUNCTION(
    "no_table",
    "push %rbp; push %rbx; sub $24, %rsp; mov $7, %ebp; call *%rdi; add $24, %rsp; pop %rbx; pop %rbp; ret");
FUNCTION("wrong_table", ".cfi_startproc; push $0; call *%rdi; pop %rax; ret; .cfi_endproc");
FUNCTION("on_stack", "push %rbp; mov %rsp, %rbp; mov %rsi, %rsp; call *%rdi; leave; ret");
FUNCTION("trampoline", "mov %rsi, %rsp; call *%rdi; ud2");
FUNCTION("jump_to", "mov %rsi, %rsp; push %rdx; jmp *%rdi");
#else
FUNCTION("in_assembly", "1: subs x0, x0, 1; b.ne 1b; ret");
FUNCTION("no_table", "sub sp, sp, 48; stp x30, x29, [sp, 16]; mov x29, 7; blr x0; ldp x30, x29, [sp, 16]; "
                     "add sp, sp, 48; ret");
FUNCTION("wrong_table", ".cfi_startproc; str x30, [sp, -16]!; blr x0; ldr x30, [sp], 16; ret; .cfi_endproc");
FUNCTION(
    "on_stack",
    "stp x29, x30, [sp, -16]!; mov x29, sp; mov sp, x1; blr x0; mov sp, x29; ldp x29, x30, [sp], 16; ret");
FUNCTION("trampoline", "mov sp, x1; blr x0; brk 0");
FUNCTION("jump_to", "mov sp, x1; mov x30, x2; br x0");
#endif

static double seconds;
static ucontext_t home, fiber;
static _Alignas(16) char other_stack[1 << 16];
static void* const top = other_stack + sizeof other_stack - 256;

#define BURNER(name)                                                                                         \
    KEEP static void name(void)                                                                              \
    {                                                                                                        \
        BURN(seconds);                                                                                       \
    }
BURNER(in_callback)
BURNER(in_misdescribed)
BURNER(in_wide)
BURNER(in_recordless)
BURNER(in_other_stack)
BURNER(in_fiber)
BURNER(in_trampoline)
BURNER(in_planted)

KEEP static void calls_assembly(void)
{
    REPEAT_FOR(seconds)
        in_assembly(SPINS_IN_A_LAP);
}

KEEP static void wide_frame(void)
{
    WIDE_FRAME;
    in_wide();
    NO_TAIL_CALL;
}

KEEP __attribute__((optimize("omit-frame-pointer"))) static void recordless(void)
{
    WIDE_FRAME;
    in_recordless();
    NO_TAIL_CALL;
}

KEEP static void hidden_caller(void)
{
    recordless();
    NO_TAIL_CALL;
}

KEEP static void* wide_thread(void* unused)
{
    wide_frame();
    NO_TAIL_CALL;
    return unused;
}

KEEP static void go_home(void)
{
    setcontext(&home);
    abort();
}

KEEP static void fiber_without_end(void)
{
    in_trampoline();
    go_home();
}

KEEP static void leave_stack(int is_planted)
{
    volatile int has_left = 0;
    getcontext(&home);
    if (has_left++)
        return;
    if (is_planted)
        jump_to(in_planted, top, go_home);
    trampoline(fiber_without_end, top);
}

int main(int argc, char** argv)
{
    pthread_t thread;
    seconds = argc > 1 ? strtod(argv[1], NULL) : 0.1;
    calls_assembly();
    no_table(in_callback);
    wrong_table(in_misdescribed);
    wide_frame();
    hidden_caller();
    on_stack(in_other_stack, top);
    pthread_create(&thread, NULL, wide_thread, NULL);
    pthread_join(thread, NULL);

    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack};
    fiber.uc_link = &home;
    makecontext(&fiber, in_fiber, 0);
    swapcontext(&home, &fiber);
    leave_stack(0);
    leave_stack(1);
    return 0;
}
