// SPDX-License-Identifier: GPL-2.0
/* A second module, to be loaded where hotmod was. */
#include <linux/jiffies.h>
#include <linux/module.h>

static noinline void other_spin(void)
{
    volatile unsigned n = 100000;

    while (n--)
        ;
}

static int burn_set(const char* text, const struct kernel_param* parameter)
{
    unsigned long end = jiffies + msecs_to_jiffies(simple_strtoul(text, NULL, 0));

    while (time_before(jiffies, end))
        other_spin();
    return 0;
}
static const struct kernel_param_ops burn_ops = {.set = burn_set};
module_param_cb(burn, &burn_ops, NULL, 0200);
MODULE_LICENSE("GPL");
