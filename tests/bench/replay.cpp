// Replays made-up intervals, for what cannot be waited for: see tests/bench/more.
#include "libutil++/proc/maps.h"
#include "tests/fixtures.h"

namespace {

using namespace op;

void print_memory(const std::string& when)
{
    std::puts(strf("{}: {} resident", when, find_field(read_setting("/proc/self/status"), "VmRSS")).c_str());
}

/// Ten-second intervals that end now.
void write_intervals(const std::string& path, u64 count, u64 places, u64 images)
{
    session_writer writer(folder::create(path + "/samples/current"), test_info());
    const i64 start = wall_now() - static_cast<i64>(count) * 10 * second;
    for (u64 number = 0; number < count; ++number) {
        interval one = test_interval(number, places, images);
        one.span = {start + static_cast<i64>(number) * 10 * second,
                    start + static_cast<i64>(number + 1) * 10 * second};
        writer.commit({&one, 1});
        writer.keep_within_size();
        if (count >= 100'000 && (number + 1) % (count / 4) == 0)
            print_memory(strf("{} intervals, {} MB", number + 1, writer.footprint() >> 20));
    }
}

} // namespace

int main(int argc, const char** argv)
{
    return op::run_main("replay", [&] {
        const auto number = [&](int index) { return parse_number(argv[index]).value_or(1); };
        if (argc != 5)
            fail_usage("usage: replay SESSION-DIR INTERVALS STACKS IMAGES");
        write_intervals(argv[1], number(2), number(3), number(4));
        return 0;
    });
}
