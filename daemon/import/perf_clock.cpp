#include "daemon/import/perf_clock.h"

#include "daemon/source/mapped_ring.h"
#include "daemon/system/perf_kernel.h"
#include "libutil++/os/process.h"

#include <sys/mman.h>
#include <unistd.h>

namespace op {
namespace {

/// An event that writes a sample with nothing but a time at each page fault of this thread.
perf_event_attr page_fault_attr(const perf_event_attr& recorded)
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
    return attr;
}

void cause_page_fault()
{
    const auto size = static_cast<size_t>(getpagesize());
    void* const fresh_page = mmap(nullptr, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fresh_page == MAP_FAILED)
        return;
    *static_cast<volatile char*>(fresh_page) = 1;
    munmap(fresh_page, size);
}

/// The time of a sample that is written during this call.
std::optional<u64> time_of_new_sample(ring& samples)
{
    samples.catch_up();
    while (samples.next_time())
        samples.pop();
    cause_page_fault();
    samples.catch_up();
    return samples.next_time();
}

} // namespace

std::optional<clock_reading> read_perf_clock(const perf_event_attr& recorded)
{
    const perf_event_attr attr = page_fault_attr(recorded);
    const unique_fd event = running_kernel().open(attr, {0, -1});
    if (!event)
        return std::nullopt;
    const auto mapped = mapped_ring::map(event.get(), smallest_ring_bytes(), record_layout::of(attr));
    if (!mapped)
        return std::nullopt;

    // Each attempt reads perf's clock between two readings of the wall clock. The closest pair wins.
    constexpr int attempts = 5;
    std::optional<clock_reading> best;
    i64 best_duration = INT64_MAX;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        const i64 before = wall_now();
        const std::optional<u64> perf_time = time_of_new_sample(mapped->records());
        const i64 duration = wall_now() - before;
        if (perf_time && duration < best_duration) {
            best = {*perf_time, before};
            best_duration = duration;
        }
    }
    return best;
}

} // namespace op
