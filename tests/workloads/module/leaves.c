// SPDX-License-Identifier: GPL-2.0
/* Writing "MS" to /sys/module/leaves/parameters/burn spends MS milliseconds below each of the via_ functions.
 * Each calls one leaf function. via_stub gets five times as long. */
#include <linux/jiffies.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/uaccess.h>
#include "repeat.h"

#define SIZE 4096

static char buffer[2 * SIZE];
static char __user* user_buffer;
static volatile size_t size = SIZE; /* unknown to the compiler, so that it makes real calls */
static volatile unsigned long sink; /* a store after each call keeps it from becoming a jump */

static noinline void own_leaf(void)
{
    for (sink = 0; sink < 1000; ++sink)
        ;
}

static noinline void via_own_leaf(void)
{
    own_leaf();
    sink = 0;
}

/* Its own loop runs after a call, when the link register no longer holds its caller. */
static noinline void via_stale_link(void)
{
    sink = strnlen(buffer, size / SIZE);
    for (sink = 0; sink < 1000; ++sink)
        ;
}

static noinline void via_memcpy(void)
{
    sink = (unsigned long)memcpy(buffer, buffer + SIZE, size);
}

static noinline void via_memmove(void)
{
    sink = (unsigned long)memmove(buffer + 64, buffer, size);
}

static noinline void via_memset(void)
{
    sink = (unsigned long)memset(buffer, 1, size);
}

static noinline void via_copy_from_user(void)
{
    sink = copy_from_user(buffer, user_buffer, min_t(size_t, size, SIZE));
}

static noinline void via_copy_to_user(void)
{
    sink = copy_to_user(user_buffer, buffer, min_t(size_t, size, SIZE));
}

static noinline void via_clear_user(void)
{
    sink = clear_user(user_buffer, size);
}

/* The callee is so short that the stub through which it is called takes about a twentieth of the time. */
static noinline void via_stub(void)
{
    int i;

    for (i = 0; i < 100; ++i)
        sink = jiffies_to_usecs(sink);
}

static noinline void repeat(void (*work)(void), unsigned ms)
{
    int i;

    REPEAT_FOR_MS(ms)
        for (i = 0; i < 20; ++i)
            work();
}

static int burn_set(const char* text, const struct kernel_param* parameter)
{
    static void (*const works[])(void) = {via_own_leaf,     via_stale_link, via_memcpy,
                                          via_memmove,      via_memset,     via_copy_from_user,
                                          via_copy_to_user, via_clear_user, via_stub};
    const unsigned ms = simple_strtoul(text, NULL, 0);
    const unsigned long mapped =
        vm_mmap(NULL, 0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, 0);
    size_t i;

    if (IS_ERR_VALUE(mapped))
        return mapped;
    user_buffer = (char __user*)mapped;
    for (i = 0; i < ARRAY_SIZE(works); ++i) {
        repeat(works[i], works[i] == via_stub ? 5 * ms : ms);
        cond_resched();
    }
    return vm_munmap(mapped, SIZE);
}
static const struct kernel_param_ops burn_ops = {.set = burn_set};
module_param_cb(burn, &burn_ops, NULL, 0200);
MODULE_LICENSE("GPL");
