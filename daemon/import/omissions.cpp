#include "daemon/import/omissions.h"

#include "daemon/import/perf_format.h"
#include "libutil++/arch/architecture.h"

namespace op {
namespace {

constexpr std::pair<u64, const char*> unused_sample_fields[] = {
    {PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR, "data addresses"},
    {PERF_SAMPLE_DATA_SRC, "data sources"},
    {PERF_SAMPLE_RAW, "raw fields of tracepoints and BPF output"},
    {PERF_SAMPLE_BRANCH_STACK, "branch stacks"},
    {PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR, "registers"},
    {PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "latencies"},
    {PERF_SAMPLE_TRANSACTION, "transaction flags"},
    {PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE, "page sizes"},
    {PERF_SAMPLE_AUX, "pieces of a hardware trace"},
    {~(u64{PERF_SAMPLE_WEIGHT_STRUCT} * 2 - 1), "sample fields that this version does not know"},
};

/// The fields that only serve the event's stacks, or that hold nothing.
u64 fields_of_no_loss(const recorded_event& e, const recording_survey::event_facts& facts)
{
    u64 fields = 0;
    if (e.has(PERF_SAMPLE_STACK_USER))
        fields |= PERF_SAMPLE_REGS_USER;
    if (e.has(PERF_SAMPLE_STACK_USER) && !facts.has_data_addresses) // --call-graph dwarf turns on -d
        fields |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
    if (e.has(PERF_SAMPLE_CALLCHAIN) && is_added_to_call_chains(e.layout.user_registers))
        fields |= PERF_SAMPLE_REGS_USER;
    if (e.has_callers_in_branches())
        fields |= PERF_SAMPLE_BRANCH_STACK;
    if (e.is_off_cpu())
        fields |= PERF_SAMPLE_RAW;
    return fields;
}

/// Empty for a type that is imported, or that only describes the recording.
std::string name_of_unused_records(u32 type)
{
    switch (type) {
    case PERF_RECORD_READ:
        return "per-thread totals";
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return "context switches";
    case PERF_RECORD_NAMESPACES:
        return "namespaces";
    case PERF_RECORD_TEXT_POKE:
        return "changes to the kernel's code";
    case PERF_RECORD_AUX:
    case PERF_RECORD_ITRACE_START:
    case PERF_RECORD_AUX_OUTPUT_HW_ID:
    case perf_format::auxtrace_error:
        return "notes on a hardware trace";
    default:
        const bool is_known = (type != 0 && type <= perf_format::deferred_call_chain) ||
                              (type >= perf_format::attr && type <= perf_format::bpf_metadata);
        return is_known ? "" : strf("records of the unknown type {}", type);
    }
}

strings unused_parts(const perf_header& header, const recording_survey& survey)
{
    constexpr size_t most_kinds_of_record = 12;
    u64 fields = 0;
    for (size_t i = 0; i < header.events.size(); ++i)
        if (survey.events[i].samples != 0)
            fields |=
                header.events[i].layout.sample_type & ~fields_of_no_loss(header.events[i], survey.events[i]);
    strings parts;
    for (const auto& [mask, name] : unused_sample_fields)
        if ((fields & mask) != 0)
            parts.emplace_back(name);
    std::set<std::string> kinds;
    for (const auto& [type, count] : survey.records)
        if (const std::string name = name_of_unused_records(type);
            !name.empty() && kinds.size() < most_kinds_of_record)
            kinds.insert(name);
    parts.insert(parts.end(), kinds.begin(), kinds.end());
    return parts;
}

} // namespace

strings describe_omissions(const perf_header& header, const recording_survey& survey,
                           const import_request& request)
{
    const auto some_sampled_event = [&](auto test) {
        for (size_t i = 0; i < header.events.size(); ++i)
            if (survey.events[i].samples != 0 && test(header.events[i]))
                return true;
        return false;
    };
    const bool has_cgroups = some_sampled_event([](auto& e) { return e.has(PERF_SAMPLE_CGROUP); });
    const bool lacks_cpus = some_sampled_event([](auto& e) { return !e.has(PERF_SAMPLE_CPU); });
    const bool lacks_periods = some_sampled_event(
        [](auto& e) { return e.attr.freq && !e.is_clock() && !e.has(PERF_SAMPLE_PERIOD); });
    const strings parts = unused_parts(header, survey);
    const u64 lost_in_all_parts = header.is_one_part() ? survey.lost_samples_total.value_or(0) : 0;
    const std::pair<bool, std::string> cases[] = {
        {!parts.empty(), strf("not imported: {}; perf script shows them", join(parts, ", "))},
        {has_cgroups && !request.separate_cgroup,
         "not imported: cgroups; add --separate-cgroup to keep them"},
        {!has_cgroups && request.separate_cgroup, "its samples have no cgroups; record with --all-cgroups"},
        {lacks_cpus && request.separate_cpu, "its samples have no CPU numbers; record with --sample-cpu"},
        {lacks_periods,
         "its samples were taken at a frequency and have no periods, so all weigh the same and "
         "shares may be wrong; record without --no-period"},
        {survey.samples_of_unknown_events != 0,
         strf("not imported: {} samples of events that it does not describe",
              survey.samples_of_unknown_events)},
        {survey.guest_samples != 0, strf("{} samples fell in a virtual machine or a hypervisor, and are "
                                         "counted as (guest), without names; "
                                         "perf kvm report can name them",
                                         survey.guest_samples)},
        {survey.filtered_by_bpf != 0, strf("perf's --filter left out {} samples", survey.filtered_by_bpf)},
        {lost_in_all_parts != 0,
         strf("perf lost {} samples over all parts of this run; record with a larger -m", lost_in_all_parts)},
        {header.has_backward_rings(),
         "it was recorded with --overwrite, so it holds only the last samples of each ring"},
    };
    strings sentences;
    for (const auto& [applies, sentence] : cases)
        if (applies)
            sentences.push_back(sentence);
    return sentences;
}

} // namespace op
