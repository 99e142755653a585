// SPDX-License-Identifier: GPL-2.0
/* A second module, to be loaded where hotmod was. */
#include <linux/module.h>
#include "repeat.h"

static noinline void other_spin(void)
{
    volatile unsigned n = 100000;

    while (n--)
        ;
}

static int burn_set(const char* text, const struct kernel_param* parameter)
{
    const unsigned ms = simple_strtoul(text, NULL, 0);

    REPEAT_FOR_MS(ms)
        other_spin();
    return 0;
}
static const struct kernel_param_ops burn_ops = {.set = burn_set};
module_param_cb(burn, &burn_ops, NULL, 0200);
MODULE_LICENSE("GPL");
