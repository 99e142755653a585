#include "daemon/events/generic_events.h"

#include "libop/model/event.h"

#include <linux/perf_event.h>

namespace op {
namespace {

struct cache_part {
    u64 code;
    const char* name;
    const char* description;
};

/// perf's names: CACHE-loads and CACHE-load-misses, and the same for stores and prefetches.
void add_cache_events(std::vector<generic_event>& table)
{
    constexpr cache_part caches[] = {{PERF_COUNT_HW_CACHE_L1D, "L1-dcache", "level 1 data cache"},
                                     {PERF_COUNT_HW_CACHE_L1I, "L1-icache", "level 1 instruction cache"},
                                     {PERF_COUNT_HW_CACHE_LL, "LLC", "last level cache"},
                                     {PERF_COUNT_HW_CACHE_DTLB, "dTLB", "data TLB"},
                                     {PERF_COUNT_HW_CACHE_ITLB, "iTLB", "instruction TLB"},
                                     {PERF_COUNT_HW_CACHE_BPU, "branch", "branch predictor"},
                                     {PERF_COUNT_HW_CACHE_NODE, "node", "local memory"}};
    constexpr cache_part operations[] = {{PERF_COUNT_HW_CACHE_OP_READ, "load", "read"},
                                         {PERF_COUNT_HW_CACHE_OP_WRITE, "store", "write"},
                                         {PERF_COUNT_HW_CACHE_OP_PREFETCH, "prefetch", "prefetch"}};
    for (const cache_part& cache : caches) {
        const bool holds_code =
            cache.code == PERF_COUNT_HW_CACHE_L1I || cache.code == PERF_COUNT_HW_CACHE_ITLB;
        const bool is_only_read =
            cache.code == PERF_COUNT_HW_CACHE_ITLB || cache.code == PERF_COUNT_HW_CACHE_BPU;
        for (const cache_part& operation : operations) {
            const bool is_read = operation.code == PERF_COUNT_HW_CACHE_OP_READ;
            if ((is_only_read && !is_read) || (holds_code && operation.code == PERF_COUNT_HW_CACHE_OP_WRITE))
                continue;
            const std::string name = strf("{}-{}", cache.name, operation.name);
            const std::string what = holds_code && is_read
                                         ? cache.description
                                         : strf("{} {}", cache.description, operation.description);
            const u64 config = cache.code | operation.code << 8;
            table.push_back({name + (name.ends_with("ch") ? "es" : "s"), PERF_TYPE_HW_CACHE,
                             config | PERF_COUNT_HW_CACHE_RESULT_ACCESS << 16, what + " accesses"});
            table.push_back({name + "-misses", PERF_TYPE_HW_CACHE,
                             config | PERF_COUNT_HW_CACHE_RESULT_MISS << 16, what + " misses"});
        }
    }
}

std::vector<generic_event> make_generic_events()
{
    constexpr u32 soft = PERF_TYPE_SOFTWARE, hard = PERF_TYPE_HARDWARE;
    std::vector<generic_event> table = {
        {"cpu-clock", soft, PERF_COUNT_SW_CPU_CLOCK, "nanoseconds of CPU time, by timer", " timer "},
        {"task-clock", soft, PERF_COUNT_SW_TASK_CLOCK, "nanoseconds of a task's CPU time, by timer", ""},
        {"page-faults", soft, PERF_COUNT_SW_PAGE_FAULTS, "page faults", " faults "},
        {"minor-faults", soft, PERF_COUNT_SW_PAGE_FAULTS_MIN, "page faults without I/O", ""},
        {"major-faults", soft, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "page faults with I/O", ""},
        {"context-switches", soft, PERF_COUNT_SW_CONTEXT_SWITCHES, "context switches", " cs "},
        {"cpu-migrations", soft, PERF_COUNT_SW_CPU_MIGRATIONS, "moves of a task to another CPU",
         " migrations "},
        {"alignment-faults", soft, PERF_COUNT_SW_ALIGNMENT_FAULTS,
         "unaligned accesses that the kernel mended", ""},
        {"emulation-faults", soft, PERF_COUNT_SW_EMULATION_FAULTS, "instructions that the kernel emulated",
         ""},
        {"cycles", hard, PERF_COUNT_HW_CPU_CYCLES, "CPU cycles while not halted",
         " cpu-cycles cpu-clk-unhalted "},
        {"instructions", hard, PERF_COUNT_HW_INSTRUCTIONS, "instructions retired",
         " inst-retired retired-instructions "},
        {"cache-references", hard, PERF_COUNT_HW_CACHE_REFERENCES, "cache accesses", " llc-refs "},
        {"cache-misses", hard, PERF_COUNT_HW_CACHE_MISSES, "cache misses", " llc-misses "},
        {"branches", hard, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches retired",
         " branch-instructions br-inst-retired "},
        {"branch-misses", hard, PERF_COUNT_HW_BRANCH_MISSES, "mispredicted branches",
         " br-miss-pred-retired "},
        {"bus-cycles", hard, PERF_COUNT_HW_BUS_CYCLES, "bus cycles", ""},
        {"stalled-cycles-frontend", hard, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND,
         "cycles stalled before issue", " idle-cycles-frontend "},
        {"stalled-cycles-backend", hard, PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
         "cycles stalled before retirement", " idle-cycles-backend "},
        {"ref-cycles", hard, PERF_COUNT_HW_REF_CPU_CYCLES, "cycles at the nominal frequency", ""},
    };
    add_cache_events(table);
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
    for (const generic_event& known : generic_events())
        if (folded == lower(known.name) || known.aliases.find(strf(" {} ", folded)) != std::string::npos)
            return &known;
    return nullptr;
}

} // namespace op
