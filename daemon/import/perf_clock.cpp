#include "daemon/import/perf_clock.h"

#include "daemon/source/mapped_ring.h"
#include "daemon/system/perf_kernel.h"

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
    if (!event)
        return std::nullopt;
    const auto ring = mapped_ring::map(event.get(), smallest_ring_bytes(), record_layout::of(attr));
    if (!ring)
        return std::nullopt;

    // Touching a fresh page makes the event write a sample.
    const auto page = static_cast<size_t>(getpagesize());
    if (void* const fresh = mmap(nullptr, page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        fresh != MAP_FAILED) {
        *static_cast<volatile char*>(fresh) = 1;
        munmap(fresh, page);
    }
    ring->records().catch_up();
    return ring->records().next_time();
}

} // namespace op
