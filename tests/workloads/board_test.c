/* The ./test of doc/boards.md. It works in a function of its own, and in the test module if that is loaded.
 * With arguments it prints them, one to a line, and waits for a signal. */
#include "burn.h"

#include <stdio.h>
#include <unistd.h>

KEEP void own_work(void)
{
    BURN(0.4); /* the program's hot line */
}

int main(int argc, char** argv)
{
    own_work();
    FILE* const driver = fopen("/sys/module/hotmod/parameters/burn", "we");
    if (driver) {
        fputs("500", driver);
        fclose(driver);
    }
    for (int i = 1; i < argc; ++i)
        puts(argv[i]);
    fflush(stdout);
    if (argc > 1)
        pause();
    return 0;
}
