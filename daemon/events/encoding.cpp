#include "daemon/events/encoding.h"

#include "daemon/events/pfm.h"
#include "daemon/events/sysfs_events.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

/// perf's p, pp and ppp stand in the place of the unit mask.
u8 precision_in(const std::string& mask_name)
{
    const bool is_modifier = mask_name.size() <= 3 && mask_name.find_first_not_of('p') == std::string::npos;
    return is_modifier ? static_cast<u8>(mask_name.size()) : 0;
}

void use_generic(encoded_event& e, const generic_event& generic)
{
    e.codes = {{generic.type, generic.config}};
    e.described.description = generic.description;
    if (folded_event_name(e.described.name) == lower(generic.name))
        e.described.name = generic.name;
}

void use_sysfs(encoded_event& e, std::vector<event_code> codes)
{
    e.codes = std::move(codes);
    e.names_its_pmu = true;
    e.described.description = "a PMU event from sysfs";
}

void look_up(encoded_event& e, const system_view& system)
{
    const event wanted = e.described;
    const bool has_mask = wanted.unit_mask != 0 || !wanted.mask_name.empty();
    const std::string folded = folded_event_name(wanted.name);
    const generic_event* generic = find_generic_event(wanted.name);
    const auto raw = folded.starts_with('r') ? parse_number(folded.substr(1), 16) : std::nullopt;
    const bool has_pmu_terms = wanted.name.find('/') != std::string::npos;
    if (generic && !has_mask)
        return use_generic(e, *generic);
    if (raw && wanted.mask_name.empty()) {
        e.codes = {{PERF_TYPE_RAW, *raw | wanted.unit_mask << 8}};
        e.described.description = "a raw PMU event";
        return;
    }
    if (!raw && !has_pmu_terms && encode_with_pfm(e))
        return;
    use_sysfs(e,
              has_pmu_terms ? encode_pmu_terms(system, wanted.name) : encode_sysfs_name(system, wanted.name));
    if (!generic && !raw && e.codes.empty())
        fail("unknown event {}; ophelp lists the events of this machine", wanted.name);
    if (has_mask)
        fail("the event {} has no such unit mask on this machine; leave the mask out, or see ophelp",
             wanted.name);
}

} // namespace

bool encoded_event::is_clock() const
{
    const event_code& code = codes.front();
    return code.type == PERF_TYPE_SOFTWARE &&
           (code.config == PERF_COUNT_SW_CPU_CLOCK || code.config == PERF_COUNT_SW_TASK_CLOCK);
}

bool encoded_event::is_cycles() const
{
    return codes.front() == event_code{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES};
}

bool encoded_event::needs_pmu() const
{
    const u32 type = codes.front().type;
    return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT && !is_probe();
}

u64 encoded_event::least_count() const
{
    if (is_clock() || is_cycles())
        return 10000;
    return needs_pmu() ? 500 : 1;
}

perf_event_attr encoded_event::attr(const event_code& code) const
{
    perf_event_attr a{};
    a.size = sizeof a;
    a.type = code.type;
    a.config = code.config;
    a.config1 = is_probe() ? reinterpret_cast<uintptr_t>(probe_path.c_str()) : code.config1;
    a.config2 = code.config2;
    a.sample_period = described.count;
    a.exclude_kernel = !described.kernel;
    a.exclude_user = !described.user;
    a.precise_ip = described.count != 0 ? least_precision : 0;
    a.disabled = 1;
    return a;
}

encoded_event encode_event(const event& wanted, const system_view& system)
{
    encoded_event result{wanted};
    result.kernel_is_optional = wanted.user;
    result.least_precision = precision_in(wanted.mask_name);
    if (result.least_precision != 0)
        result.described.mask_name.clear();
    look_up(result, system);
    if (result.least_precision != 0 && !result.needs_pmu())
        fail("only hardware events can be precise, and {} is none; leave out :{}", wanted.name,
             wanted.mask_name);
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
    return {.described = {wanted.label, "calls", 1},
            .codes = {{.type = static_cast<u32>(*type), .config2 = wanted.offset.value}},
            .probe_path = wanted.path,
            .kernel_is_optional = false};
}

} // namespace op
