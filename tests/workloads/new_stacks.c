// Runs for ever, in deep stacks that never repeat. Build it with -O0.
static unsigned long long state = 1;
static void left(int depth);
static void right(int depth);

#define DESCEND                                                                                              \
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;                                         \
    if (depth == 0)                                                                                          \
        for (volatile int i = 0; i < 5000; ++i) {                                                            \
        }                                                                                                    \
    else if (state >> 63)                                                                                    \
        left(depth - 1);                                                                                     \
    else                                                                                                     \
        right(depth - 1);

static void left(int depth)
{
    DESCEND
}

static void right(int depth)
{
    DESCEND
}

int main(void)
{
    for (;;)
        left(110);
}
