// SPDX-License-Identifier: GPL-2.0
/* `insmod burnirq.ko irq=N` shares that interrupt line. `echo COUNT > /sys/module/burnirq/parameters/fire`
 * then raises it so often. Each time, the handler burns 2 ms, and two tasklets 1 ms and 3 ms. The parameters
 * *_us give the time that each has really taken. */
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/ktime.h>
#include <linux/module.h>

static unsigned irq;
static unsigned long handler_us, short_tasklet_us, long_tasklet_us;
module_param(irq, uint, 0);
module_param(handler_us, ulong, 0444);
module_param(short_tasklet_us, ulong, 0444);
module_param(long_tasklet_us, ulong, 0444);

static atomic_t is_raised;
static DECLARE_COMPLETION(is_handled);

static __always_inline unsigned long burn_us(s64 wanted)
{
    const ktime_t start = ktime_get();
    s64 burnt = 0;

    while (burnt < wanted)
        burnt = ktime_us_delta(ktime_get(), start);
    return burnt;
}

static void short_tasklet(struct tasklet_struct* self)
{
    short_tasklet_us += burn_us(1000);
}

static void long_tasklet(struct tasklet_struct* self)
{
    long_tasklet_us += burn_us(3000);
}

static void last_tasklet(struct tasklet_struct* self)
{
    complete(&is_handled);
}

static DECLARE_TASKLET(first, short_tasklet);
static DECLARE_TASKLET(second, long_tasklet);
static DECLARE_TASKLET(third, last_tasklet);

static irqreturn_t burning_handler(int line, void* device)
{
    if (!atomic_xchg(&is_raised, 0))
        return IRQ_NONE;
    handler_us += burn_us(2000);
    tasklet_schedule(&first);
    tasklet_schedule(&second);
    tasklet_schedule(&third);
    return IRQ_HANDLED;
}

static int fire_set(const char* value, const struct kernel_param* parameter)
{
    unsigned count;
    int error = kstrtouint(value, 0, &count);

    while (!error && count--) {
        atomic_set(&is_raised, 1);
        error = irq_set_irqchip_state(irq, IRQCHIP_STATE_PENDING, true);
        if (!error)
            wait_for_completion(&is_handled);
        msleep(5);
    }
    return error;
}
static const struct kernel_param_ops fire_ops = {.set = fire_set};
module_param_cb(fire, &fire_ops, NULL, 0200);

static int __init burnirq_init(void)
{
    return request_irq(irq, burning_handler, IRQF_SHARED, "burner", &irq);
}

static void __exit burnirq_exit(void)
{
    free_irq(irq, &irq);
    tasklet_kill(&first);
    tasklet_kill(&second);
    tasklet_kill(&third);
}
module_init(burnirq_init);
module_exit(burnirq_exit);
MODULE_LICENSE("GPL");
