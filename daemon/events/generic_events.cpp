#include "daemon/events/generic_events.h"

#include "libop/model/event.h"

#include <linux/perf_event.h>

namespace op {
namespace {

std::vector<generic_event> software_and_hardware_events()
{
    constexpr u32 software = PERF_TYPE_SOFTWARE;
    constexpr u32 hardware = PERF_TYPE_HARDWARE;
    // clang-format off
    return {
        {"cpu-clock", software, PERF_COUNT_SW_CPU_CLOCK, "nanoseconds of CPU time, by timer", {"timer"}},
        {"task-clock", software, PERF_COUNT_SW_TASK_CLOCK, "nanoseconds of a task's CPU time, by timer"},
        {"page-faults", software, PERF_COUNT_SW_PAGE_FAULTS, "page faults", {"faults"}},
        {"minor-faults", software, PERF_COUNT_SW_PAGE_FAULTS_MIN, "page faults without I/O"},
        {"major-faults", software, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "page faults with I/O"},
        {"context-switches", software, PERF_COUNT_SW_CONTEXT_SWITCHES, "context switches", {"cs"}},
        {"cpu-migrations", software, PERF_COUNT_SW_CPU_MIGRATIONS, "moves of a task to another CPU",
         {"migrations"}},
        {"alignment-faults", software, PERF_COUNT_SW_ALIGNMENT_FAULTS,
         "unaligned accesses that the kernel mended"},
        {"emulation-faults", software, PERF_COUNT_SW_EMULATION_FAULTS,
         "instructions that the kernel emulated"},
        {"cycles", hardware, PERF_COUNT_HW_CPU_CYCLES, "CPU cycles while not halted",
         {"cpu-cycles", "cpu-clk-unhalted"}},
        {"instructions", hardware, PERF_COUNT_HW_INSTRUCTIONS, "instructions retired",
         {"inst-retired", "retired-instructions"}},
        {"cache-references", hardware, PERF_COUNT_HW_CACHE_REFERENCES, "cache accesses", {"llc-refs"}},
        {"cache-misses", hardware, PERF_COUNT_HW_CACHE_MISSES, "cache misses", {"llc-misses"}},
        {"branches", hardware, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches retired",
         {"branch-instructions", "br-inst-retired"}},
        {"branch-misses", hardware, PERF_COUNT_HW_BRANCH_MISSES, "mispredicted branches",
         {"br-miss-pred-retired"}},
        {"bus-cycles", hardware, PERF_COUNT_HW_BUS_CYCLES, "bus cycles"},
        {"stalled-cycles-frontend", hardware, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
         "cycles stalled before issue", {"idle-cycles-frontend"}},
        {"stalled-cycles-backend", hardware, PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
         "cycles stalled before retirement", {"idle-cycles-backend"}},
        {"ref-cycles", hardware, PERF_COUNT_HW_REF_CPU_CYCLES, "cycles at the nominal frequency"},
    };
    // clang-format on
}

// A PERF_TYPE_HW_CACHE event is a cache, an operation on it, and a result: all accesses, or the misses.

struct hardware_cache {
    u64 id;
    const char* name;
    const char* description;
};

struct cache_operation {
    u64 id;
    const char* name;
    const char* plural_name;
    const char* description;
};

constexpr hardware_cache hardware_caches[] = {
    {PERF_COUNT_HW_CACHE_L1D, "L1-dcache", "level 1 data cache"},
    {PERF_COUNT_HW_CACHE_L1I, "L1-icache", "level 1 instruction cache"},
    {PERF_COUNT_HW_CACHE_LL, "LLC", "last level cache"},
    {PERF_COUNT_HW_CACHE_DTLB, "dTLB", "data TLB"},
    {PERF_COUNT_HW_CACHE_ITLB, "iTLB", "instruction TLB"},
    {PERF_COUNT_HW_CACHE_BPU, "branch", "branch predictor"},
    {PERF_COUNT_HW_CACHE_NODE, "node", "local memory"},
};

constexpr cache_operation cache_operations[] = {
    {PERF_COUNT_HW_CACHE_OP_READ, "load", "loads", "read"},
    {PERF_COUNT_HW_CACHE_OP_WRITE, "store", "stores", "write"},
    {PERF_COUNT_HW_CACHE_OP_PREFETCH, "prefetch", "prefetches", "prefetch"},
};

bool has_operation(const hardware_cache& cache, const cache_operation& operation)
{
    switch (cache.id) {
    case PERF_COUNT_HW_CACHE_ITLB:
    case PERF_COUNT_HW_CACHE_BPU:
        return operation.id == PERF_COUNT_HW_CACHE_OP_READ;
    case PERF_COUNT_HW_CACHE_L1I:
        return operation.id != PERF_COUNT_HW_CACHE_OP_WRITE;
    default:
        return true;
    }
}

/// As in "data TLB read". That instructions are read goes without saying.
std::string describe_operation(const hardware_cache& cache, const cache_operation& operation)
{
    const bool is_for_code = cache.id == PERF_COUNT_HW_CACHE_L1I || cache.id == PERF_COUNT_HW_CACHE_ITLB;
    if (is_for_code && operation.id == PERF_COUNT_HW_CACHE_OP_READ)
        return cache.description;
    return strf("{} {}", cache.description, operation.description);
}

/// Adds a pair of events under perf's names, such as LLC-loads and LLC-load-misses.
void add_cache_events(const hardware_cache& cache, const cache_operation& operation,
                      std::vector<generic_event>& table)
{
    constexpr unsigned operation_shift = 8;
    constexpr unsigned result_shift = 16;
    const auto config_for = [&](u64 result) {
        return cache.id | operation.id << operation_shift | result << result_shift;
    };
    const std::string description = describe_operation(cache, operation);
    table.push_back({strf("{}-{}", cache.name, operation.plural_name), PERF_TYPE_HW_CACHE,
                     config_for(PERF_COUNT_HW_CACHE_RESULT_ACCESS), description + " accesses"});
    table.push_back({strf("{}-{}-misses", cache.name, operation.name), PERF_TYPE_HW_CACHE,
                     config_for(PERF_COUNT_HW_CACHE_RESULT_MISS), description + " misses"});
}

std::vector<generic_event> make_generic_events()
{
    std::vector<generic_event> table = software_and_hardware_events();
    for (const hardware_cache& cache : hardware_caches)
        for (const cache_operation& operation : cache_operations)
            if (has_operation(cache, operation))
                add_cache_events(cache, operation, table);
    return table;
}

} // namespace

const std::vector<generic_event>& generic_events()
{
    static const std::vector<generic_event> table = make_generic_events();
    return table;
}

const generic_event* find_generic_event(std::string_view name)
{
    const std::string folded = folded_event_name(name);
    for (const generic_event& known : generic_events()) {
        const bool is_alias = std::count(known.aliases.begin(), known.aliases.end(), folded) != 0;
        if (is_alias || folded == lower(known.name))
            return &known;
    }
    return nullptr;
}

} // namespace op
