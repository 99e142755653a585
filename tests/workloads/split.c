/* split [SECONDS [FIRST]]: spends 50%, 30% and 20% of its time in three functions. FIRST replaces the 50. */
#include "burn.h"

#include <stdlib.h>

KEEP void half(double seconds)
{
    BURN(seconds); /* the hottest line */
}

KEEP void three_tenths(double seconds)
{
    BURN(seconds * 0.3);
}

KEEP void fifth(double seconds)
{
    BURN(seconds * 0.2);
}

int main(int argc, char** argv)
{
    const double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
    const double first = argc > 2 ? strtod(argv[2], NULL) : 50;
    /* Short rounds let whatever disturbs the machine for a while hit all three alike. */
    const int rounds = 1 + (int)(seconds / 0.07);
    for (int round = 0; round < rounds; ++round) {
        half(seconds / rounds * first / 100);
        three_tenths(seconds / rounds);
        fifth(seconds / rounds);
    }
    return 0;
}
