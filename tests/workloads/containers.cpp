// Takes a known number of page faults inside the standard library, in functions that are inlined into main.
#include <map>
#include <string>
#include <vector>

#include <sys/prctl.h>

namespace {

constexpr size_t page = 4096;
std::vector<std::vector<char>> blocks;
std::map<std::string, std::vector<char>> named_blocks;

[[gnu::always_inline]] inline void fill_list()
{
    blocks.emplace_back(3000 * page, 'x'); // the list's line
}

[[gnu::always_inline]] inline void fill_map()
{
    named_blocks["only"].assign(1000 * page, 'x'); // the map's line
}

[[gnu::noinline]] int descend(int depth)
{
    if (depth == 0)
        return std::string(2000 * page, 'x').find('y') == 0 ? 1 : 0; // the string's line
    const volatile int below = descend(depth - 1);                   // the recursion's line
    return below;
}

} // namespace

int main()
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    fill_list();                   // main's first line
    fill_map();                    // main's second line
    const int status = descend(5); // main's third line
    blocks.clear();                // keeps that from being a tail call
    return status;
}
