#include "daemon/events/encoding.h"

#include "daemon/events/pfm.h"
#include "daemon/events/sysfs_events.h"
#include "daemon/system/optional_parts.h"
#include "libutil++/base/error.h"

namespace op {
namespace {

/// perf's modifiers p, pp and ppp, which ask for that precise_ip, stand in the place of the unit mask. 0 if
/// the text is none of them.
u8 precision_in(const std::string& mask_name)
{
    const bool is_modifier = mask_name == "p" || mask_name == "pp" || mask_name == "ppp";
    return is_modifier ? static_cast<u8>(mask_name.size()) : 0;
}

void use_generic_event(encoded_event& result, const generic_event& generic)
{
    result.codes = {{generic.type, generic.config}};
    result.described.description = generic.description;
    result.described.unit = unit_by_name(generic.name);
    // An alias keeps the user's spelling, since reports select the event by it.
    const bool is_alias = folded_event_name(result.described.name) != lower(generic.name);
    if (!is_alias)
        result.described.name = generic.name;
}

void use_raw_code(encoded_event& result, u64 raw_code)
{
    constexpr unsigned unit_mask_shift = 8; // its place in x86's event select registers
    result.codes = {{PERF_TYPE_RAW, raw_code | result.described.unit_mask << unit_mask_shift}};
    result.described.description = "a raw PMU event";
}

void use_sysfs_codes(encoded_event& result, std::vector<event_code> codes)
{
    result.codes = std::move(codes);
    result.names_its_pmu = true;
    result.described.description = "a PMU event from sysfs";
}

void use_tracepoint(encoded_event& result, tracepoint found)
{
    result.codes = {{PERF_TYPE_TRACEPOINT, found.id}};
    result.described.name = found.name;
    result.described.mask_name.clear();
    result.described.description = "a tracepoint";
    result.kernel_is_optional = false; // nearly all are hit in the kernel, and would count nothing
    result.traced = std::move(found);
}

void look_up_tracepoint(encoded_event& result, const system_view& system)
{
    const std::string name = result.described.name;
    std::string_view after_subsystem = name;
    const std::string_view subsystem = take_until(after_subsystem, ':');
    if (find_generic_event(subsystem))
        fail_usage("the count of event '{}' is not valid; give a number", name);
    std::optional<tracepoint> found = find_tracepoint(system, name);
    if (!found)
        throw error(explain_unknown_tracepoint(system, name));
    if (result.described.unit_mask != 0 || !result.described.mask_name.empty())
        fail_usage("the tracepoint {} has no unit mask; write {}[:COUNT]", name, name);
    use_tracepoint(result, std::move(*found));
}

/// Fills in the codes and the description for `result.described`.
void look_up_event(encoded_event& result, const pmu_map& pmus)
{
    const event wanted = result.described;
    const bool has_mask = wanted.unit_mask != 0 || !wanted.mask_name.empty();

    const generic_event* generic = find_generic_event(wanted.name);
    if (generic && !has_mask)
        return use_generic_event(result, *generic);
    if (is_tracepoint_name(wanted.name))
        return look_up_tracepoint(result, pmus.system());
    if (is_measured_time(wanted.name))
        fail("{} is measured by operf and the daemon alone; give it to one of those", wanted.name);

    // An event that is only counted has no count, so SUBSYSTEM:NAME has been parsed as a name and a mask.
    const std::string as_tracepoint = strf("{}:{}", wanted.name, wanted.mask_name);
    const bool may_be_tracepoint = !generic && wanted.count == 0 && is_tracepoint_name(as_tracepoint);
    if (may_be_tracepoint) {
        if (std::optional<tracepoint> found = find_tracepoint(pmus.system(), as_tracepoint))
            return use_tracepoint(result, std::move(*found));
    }

    const std::optional<u64> raw_code = parse_raw_code(folded_event_name(wanted.name));
    if (raw_code && wanted.mask_name.empty())
        return use_raw_code(result, *raw_code);

    const bool has_pmu_terms = wanted.name.find('/') != std::string::npos;
    if (!raw_code && !has_pmu_terms) {
        if (encode_with_pfm(result))
            return;
    }

    if (has_pmu_terms)
        use_sysfs_codes(result, encode_pmu_terms(pmus.system(), pmus.all(), wanted.name));
    else
        use_sysfs_codes(result, encode_sysfs_name(pmus.system(), pmus.all(), wanted.name));
    const bool is_known = generic || raw_code || !result.codes.empty();
    if (!is_known && may_be_tracepoint)
        throw error(explain_unknown_tracepoint(pmus.system(), as_tracepoint));
    const bool lacks_cpus_events = !is_built_in(optional_part::libpfm) && !has_pmu_terms;
    if (!is_known && lacks_cpus_events)
        fail("unknown event {}: the CPU's own names need libpfm4, and {}, or give the event's code as rNNN",
             wanted.name, why_left_out(optional_part::libpfm));
    if (!is_known)
        fail("unknown event {}; ophelp lists the events of this machine", wanted.name);
    if (has_mask) // only libpfm4's events have listed masks
        fail("the event {} has no such unit mask on this machine; leave the mask out, or see ophelp",
             wanted.name);
}

} // namespace

encoded_event encode_event(const event& wanted, const pmu_map& pmus)
{
    encoded_event result{wanted};
    result.kernel_is_optional = wanted.user;
    result.least_precision = precision_in(wanted.mask_name);
    const bool must_be_precise = result.least_precision != 0;
    if (must_be_precise)
        result.described.mask_name.clear();

    look_up_event(result, pmus);
    if (must_be_precise && !result.needs_pmu())
        fail("only hardware events can be precise, and {} is none; leave out :{}", wanted.name,
             wanted.mask_name);
    if (wanted.count != 0 && !result.has_frequency() && wanted.count < result.least_count())
        fail("the count {} is too small for {}; give at least {}", wanted.count, wanted.name,
             result.least_count());
    return result;
}

encoded_event encode_event(const event& wanted)
{
    return encode_event(wanted, pmu_map(system_view()));
}

encoded_event encode_generic_event(std::string_view name, u64 count)
{
    const generic_event* generic = find_generic_event(name);
    if (!generic)
        fail("{} is not a generic event", name);
    encoded_event result{.described = {.name = generic->name, .count = count}};
    use_generic_event(result, *generic);
    return result;
}

encoded_event encode_probe(const probe& wanted, const pmu_map& pmus)
{
    const bool in_kernel = !wanted.kernel_function.empty();
    const char* kind = in_kernel ? "kprobe" : "uprobe";
    const pmu* source = pmus.pmu_named(kind);
    if (!source)
        fail("cannot probe {}: this kernel has no {} PMU; that needs Linux 4.17 with {}", wanted.label, kind,
             in_kernel ? "CONFIG_KPROBE_EVENTS" : "CONFIG_UPROBE_EVENTS");
    return {.described = {.name = wanted.label, .description = "calls", .count = 1},
            .codes = {{.type = source->type, .config2 = wanted.offset.value}},
            .probe_target = in_kernel ? wanted.kernel_function : wanted.path,
            .is_kernel_probe = in_kernel,
            .kernel_is_optional = false};
}

} // namespace op
