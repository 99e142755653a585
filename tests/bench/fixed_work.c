/* A job of fixed work, for the benchmark `gate`: fixed_work ROUNDS SORTING_ROUNDS
 * Each function does ROUNDS rounds, except sort_numbers. They take turns, so a disturbance meets them all. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))

enum { text_size = 1 << 16, number_count = 4096, table_size = 1 << 16, side = 96 };

static unsigned char text[text_size];
static uint32_t numbers[number_count];
static uint32_t table[table_size];
static double left[side][side], right[side][side], product[side][side];
static uint64_t state = 1;

static inline uint32_t next_random(void)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33);
}

KEEP uint64_t hash_text(void)
{
    uint64_t hash = state;
    for (int pass = 0; pass < 4; pass++)
        for (int at = 0; at < text_size; at++)
            hash = (hash ^ text[at]) * 1099511628211U;
    return hash;
}

KEEP uint64_t sort_numbers(void)
{
    for (int at = 0; at < number_count; at++)
        numbers[at] = next_random();
    for (int gap = number_count / 3; gap > 0; gap = gap == 2 ? 1 : gap * 4 / 9) {
        for (int at = gap; at < number_count; at++) {
            const uint32_t number = numbers[at];
            int place = at;
            for (; place >= gap && numbers[place - gap] > number; place -= gap)
                numbers[place] = numbers[place - gap];
            numbers[place] = number;
        }
    }
    return numbers[0];
}

KEEP uint64_t follow_links(void)
{
    uint32_t place = next_random();
    for (uint32_t step = 0; step < 40000; step++)
        place = table[place % table_size] + step;
    return place;
}

KEEP uint64_t multiply(void)
{
    for (int row = 0; row < side; row += 4) {
        for (int column = 0; column < side; column++) {
            double sum = 0;
            for (int at = 0; at < side; at++)
                sum += left[row][at] * right[at][column];
            product[row][column] = sum;
        }
    }
    return (uint64_t)product[0][next_random() % side];
}

KEEP uint64_t format_numbers(void)
{
    char line[64];
    uint64_t length = 0;
    for (int count = 0; count < 1000; count++)
        length += (uint64_t)snprintf(line, sizeof line, "%u %x", next_random(), count);
    return length;
}

int main(int argc, char** argv)
{
    if (argc != 3)
        return 2;
    const long rounds = atol(argv[1]);
    const long sorting_rounds = atol(argv[2]);
    for (int at = 0; at < table_size; at++) {
        table[at] = next_random();
        text[at % text_size] = (unsigned char)next_random();
        left[at / side % side][at % side] = next_random() % 100;
        right[at % side][at / side % side] = next_random() % 100;
    }
    uint64_t result = 0;
    long sorted = 0;
    for (long round = 1; round <= rounds; round++) {
        result += hash_text() + follow_links() + multiply() + format_numbers();
        for (; sorted < round * sorting_rounds / rounds; sorted++)
            result += sort_numbers();
    }
    printf("%llu\n", (unsigned long long)result);
    return 0;
}
