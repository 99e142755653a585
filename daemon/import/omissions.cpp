#include "daemon/import/omissions.h"

#include "daemon/import/perf_format.h"
#include "libutil++/arch/architecture.h"

namespace op {
namespace {

constexpr u64 newest_known_field = sample_weight_struct;
constexpr u64 all_known_fields = 2 * newest_known_field - 1;

/// The PERF_SAMPLE_* fields that a session has no place for, and what the user calls them.
constexpr std::pair<u64, const char*> unused_sample_fields[] = {
    {PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR, "data addresses"},
    {PERF_SAMPLE_DATA_SRC, "data sources"},
    {PERF_SAMPLE_RAW, "raw fields of tracepoints and BPF output"},
    {PERF_SAMPLE_BRANCH_STACK, "branch stacks"},
    {PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR, "registers"},
    {PERF_SAMPLE_WEIGHT | sample_weight_struct, "latencies"},
    {PERF_SAMPLE_TRANSACTION, "transaction flags"},
    {sample_data_page_size | sample_code_page_size, "page sizes"},
    {sample_aux, "pieces of a hardware trace"},
    {~all_known_fields, "sample fields that this version does not know"},
};

/// Those of an event's unused fields that the user will not miss: they only serve its stacks, or hold
/// nothing.
u64 fields_not_missed(const recorded_event& recorded, const recording_survey::event_facts& facts)
{
    u64 fields = 0;
    if (recorded.has(PERF_SAMPLE_STACK_USER))
        fields |= PERF_SAMPLE_REGS_USER;
    if (recorded.has(PERF_SAMPLE_STACK_USER) && !facts.has_data_addresses) // --call-graph dwarf turns on -d
        fields |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
    if (recorded.has(PERF_SAMPLE_CALLCHAIN) && is_added_to_call_chains(recorded.layout.user_registers))
        fields |= PERF_SAMPLE_REGS_USER;
    if (recorded.has_callers_in_branches())
        fields |= PERF_SAMPLE_BRANCH_STACK;
    if (recorded.is_off_cpu())
        fields |= PERF_SAMPLE_RAW;
    return fields;
}

bool is_known_record_type(u32 type)
{
    const bool is_of_kernel = type >= PERF_RECORD_MMAP && type <= perf_format::last_of_kernel;
    const bool is_of_tool = type >= perf_format::first_of_tool && type <= perf_format::last_of_tool;
    return is_of_kernel || is_of_tool;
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
    case record_text_poke:
        return "changes to the kernel's code";
    case PERF_RECORD_AUX:
    case PERF_RECORD_ITRACE_START:
    case record_aux_output_hw_id:
    case perf_format::auxtrace_error:
        return "notes on a hardware trace";
    default:
        return is_known_record_type(type) ? "" : strf("records of the unknown type {}", type);
    }
}

/// The names of the sample fields and the types of record that are not imported.
strings unused_contents(const surveyed_recording& recording)
{
    constexpr size_t most_kinds_of_record = 12;
    const std::vector<recorded_event>& events = recording.header().events;
    u64 fields = 0;
    for (size_t i = 0; i < events.size(); ++i) {
        const recording_survey::event_facts& facts = recording.survey.events[i];
        if (facts.samples != 0)
            fields |= events[i].layout.sample_type & ~fields_not_missed(events[i], facts);
    }
    strings names;
    for (const auto& [mask, name] : unused_sample_fields)
        if ((fields & mask) != 0)
            names.emplace_back(name);

    std::set<std::string> kinds_of_record;
    for (const auto& [type, count] : recording.survey.records_by_type) {
        const std::string name = name_of_unused_records(type);
        if (!name.empty() && kinds_of_record.size() < most_kinds_of_record)
            kinds_of_record.insert(name);
    }
    names.insert(names.end(), kinds_of_record.begin(), kinds_of_record.end());
    return names;
}

/// What holds for at least one of the events that have samples.
struct sampled_event_traits {
    bool has_cgroups = false;
    bool lacks_cpus = false;
    bool lacks_periods = false; ///< although they vary, as they do at a frequency for all but clocks
};

sampled_event_traits traits_of_sampled_events(const surveyed_recording& recording)
{
    sampled_event_traits traits;
    for (size_t i = 0; i < recording.header().events.size(); ++i) {
        if (recording.survey.events[i].samples == 0)
            continue;
        const recorded_event& sampled = recording.header().events[i];
        traits.has_cgroups |= sampled.has(sample_cgroup);
        traits.lacks_cpus |= !sampled.has(PERF_SAMPLE_CPU);
        traits.lacks_periods |= sampled.attr.freq && !sampled.is_clock() && !sampled.has(PERF_SAMPLE_PERIOD);
    }
    return traits;
}

} // namespace

strings describe_omissions(const surveyed_recording& recording, const import_request& request)
{
    const recording_survey& survey = recording.survey;
    const sampled_event_traits traits = traits_of_sampled_events(recording);
    strings notes;
    if (const strings unused = unused_contents(recording); !unused.empty())
        notes.push_back(strf("not imported: {}; perf script shows them", join(unused, ", ")));
    if (!traits.has_cgroups && request.separate_cgroup)
        notes.emplace_back("its samples have no cgroups; record with --all-cgroups");
    if (traits.lacks_cpus && request.separate_cpu)
        notes.emplace_back("its samples have no CPU numbers; record with --sample-cpu");
    if (traits.lacks_periods)
        notes.emplace_back("its samples were taken at a frequency and have no periods, so all weigh the same "
                           "and shares may be wrong; record without --no-period");
    if (survey.samples_of_unknown_events != 0)
        notes.push_back(strf("not imported: {} samples of events that it does not describe",
                             survey.samples_of_unknown_events));
    if (survey.guest_samples != 0)
        notes.push_back(strf("{} samples fell in a virtual machine or a hypervisor, and are counted as "
                             "(guest), without names; perf kvm report can name them",
                             survey.guest_samples));
    if (survey.filtered_by_bpf != 0)
        notes.push_back(strf("perf's --filter left out {} samples", survey.filtered_by_bpf));
    const u64 lost_total = survey.lost_samples_total.value_or(0);
    if (recording.header().is_one_part() && lost_total != 0)
        notes.push_back(
            strf("perf lost {} samples over all parts of this run; record with a larger -m", lost_total));
    if (recording.header().has_backward_rings())
        notes.emplace_back(
            "it was recorded with --overwrite, so it holds only the last samples of each ring");
    if (recording.file.is_unfinished())
        notes.push_back(strf("it is unfinished, as when perf is killed; {} samples were salvaged, and the "
                             "last ones are missing",
                             survey.samples()));
    return notes;
}

} // namespace op
