#include "daemon/events/encoding.h"

#include "daemon/events/pfm.h"
#include "libutil++/error.h"

namespace op {
namespace {

constexpr u64 cache_misses_of(u64 cache)
{
    return cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
}

const generic_event* find_generic_event(const std::string& folded)
{
    for (const generic_event& known : generic_events())
        if (folded == lower(known.name) ||
            std::string_view(known.aliases).find(strf(" {} ", folded)) != std::string_view::npos)
            return &known;
    return nullptr;
}

} // namespace

const std::vector<generic_event>& generic_events()
{
    constexpr u32 soft = PERF_TYPE_SOFTWARE, hard = PERF_TYPE_HARDWARE, cache = PERF_TYPE_HW_CACHE;
    static const std::vector<generic_event> table = {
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
         "cycles stalled before issue", ""},
        {"stalled-cycles-backend", hard, PERF_COUNT_HW_STALLED_CYCLES_BACKEND,
         "cycles stalled before retirement", ""},
        {"ref-cycles", hard, PERF_COUNT_HW_REF_CPU_CYCLES, "cycles at the nominal frequency", ""},
        {"L1-dcache-load-misses", cache, cache_misses_of(PERF_COUNT_HW_CACHE_L1D),
         "level 1 data cache read misses", ""},
        {"L1-icache-load-misses", cache, cache_misses_of(PERF_COUNT_HW_CACHE_L1I),
         "level 1 instruction cache misses", ""},
        {"LLC-load-misses", cache, cache_misses_of(PERF_COUNT_HW_CACHE_LL), "last level cache read misses",
         ""},
        {"dTLB-load-misses", cache, cache_misses_of(PERF_COUNT_HW_CACHE_DTLB), "data TLB read misses", ""},
        {"iTLB-load-misses", cache, cache_misses_of(PERF_COUNT_HW_CACHE_ITLB), "instruction TLB misses", ""},
    };
    return table;
}

bool encoded_event::is_clock() const
{
    return type == PERF_TYPE_SOFTWARE &&
           (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK);
}

u64 encoded_event::least_count() const
{
    return is_clock() || (type == PERF_TYPE_HARDWARE && config == PERF_COUNT_HW_CPU_CYCLES) ? 10000
           : needs_pmu()                                                                    ? 500
                                                                                            : 1;
}

perf_event_attr encoded_event::attr() const
{
    perf_event_attr a{};
    a.size = sizeof a;
    a.type = type;
    a.config = config;
    a.config1 = is_probe() ? reinterpret_cast<uintptr_t>(probe_path.c_str()) : config1;
    a.config2 = config2;
    a.sample_period = described.count;
    a.exclude_kernel = !described.kernel;
    a.exclude_user = !described.user;
    a.disabled = 1;
    return a;
}

encoded_event encode_event(const event& wanted)
{
    encoded_event result{wanted};
    result.kernel_is_optional = wanted.user;
    const std::string folded = folded_event_name(wanted.name);
    const generic_event* generic = find_generic_event(folded);
    const auto raw = folded.starts_with('r') ? parse_number(folded.substr(1), 16) : std::nullopt;
    if (generic && wanted.unit_mask == 0 && wanted.mask_name.empty()) {
        result.type = generic->type;
        result.config = generic->config;
        result.described.description = generic->description;
        if (folded == lower(generic->name))
            result.described.name = generic->name;
    } else if (raw) {
        result.type = PERF_TYPE_RAW;
        result.config = *raw | u64{wanted.unit_mask} << 8;
        result.described.description = "a raw PMU event";
    } else if (!encode_with_pfm(result)) {
        if (generic)
            fail("the event {} has no such unit mask on this machine; leave the mask out, or see ophelp",
                 wanted.name);
        fail("unknown event {}; ophelp lists the events of this machine", wanted.name);
    }
    if (wanted.count != 0 && wanted.count < result.least_count())
        fail("the count {} is too small for {}; give at least {}", wanted.count, wanted.name,
             result.least_count());
    return result;
}

encoded_event encode_probe(const probe& wanted, const system_view& system)
{
    const auto type = parse_number(system.text("/sys/bus/event_source/devices/uprobe/type"));
    if (!type)
        fail(
            "cannot probe {}: this kernel has no uprobe PMU; that needs Linux 4.17 with CONFIG_UPROBE_EVENTS",
            wanted.label);
    return {
        {wanted.label, "calls", 1}, static_cast<u32>(*type), 0, 0, wanted.offset.value, wanted.path, false};
}

} // namespace op
