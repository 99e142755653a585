#include "daemon/import/perf_clock.h"

#include "daemon/system/perf_kernel.h"

#include <cstring>

#include <sys/mman.h>
#include <unistd.h>

namespace op {

std::optional<u64> read_perf_clock(const perf_event_attr& recorded)
{
    perf_event_attr attr{};
    attr.size = sizeof attr;
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_PAGE_FAULTS;
    attr.sample_period = 1;
    attr.sample_type = PERF_SAMPLE_TIME;
    attr.exclude_kernel = 1;
    attr.use_clockid = recorded.use_clockid;
    attr.clockid = recorded.clockid;
    const unique_fd event = running_kernel().open(attr, {0, -1});
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    void* const ring =
        event ? mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0) : MAP_FAILED;
    if (ring == MAP_FAILED)
        return std::nullopt;

    // Touching a fresh page makes the event write a sample: a header, and then the time.
    if (void* const fresh = mmap(nullptr, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        fresh != MAP_FAILED) {
        *static_cast<volatile char*>(fresh) = 1;
        munmap(fresh, page);
    }
    u64 time = 0;
    std::memcpy(&time, static_cast<const char*>(ring) + page + sizeof(perf_event_header), sizeof time);
    munmap(ring, 2 * page);
    return time != 0 ? std::optional(time) : std::nullopt;
}

} // namespace op
