#include "libop/model/trouble.h"

#include "libutil++/base/format.h"

namespace op {
namespace {

struct complaint {
    counter which;
    const char* cause;
    const char* cure;
    const char* cure_for_perf;
};

constexpr complaint complaint_table[] = {
    {counter::lost_samples, "samples were lost because a ring buffer was full",
     "raise the event's count or --buffer-size", "record with a larger perf record -m, or a lower rate"},
    {counter::lost_records, "records of processes and mappings were lost",
     "samples around those moments have no names; raise --buffer-size",
     "later samples may lack names, or have those of an earlier library; record with a larger perf record "
     "-m"},
    {counter::throttles, "times the kernel throttled sampling, and took no samples",
     "raise the event's count, or the sysctl kernel.perf_event_max_sample_rate", "record at a lower rate"},
    {counter::shed_samples, "samples were dropped because the collector was overloaded",
     "raise the event's count", "record at a lower rate"},
    {counter::unstored_samples, "samples were not stored because the session could not be written",
     "its disk was full or stalled; free some space, or choose another --session-dir",
     "free some disk space"},
    {counter::hardware_drops, "samples were dropped by the CPU's own sampling hardware",
     "sample fewer events at once, or raise their counts", "record fewer precise events at once"},
};

struct unsampled_time {
    counter which;
    const char* text;
};

constexpr unsampled_time unsampled_table[] = {
    {counter::time_in_short_tasks, "it was lost to short-lived threads and processes, which get no sample in "
                                   "their first period; record as root, or lower the event's count"},
    {counter::time_in_set_id_programs, "the kernel stops sampling a set-user-ID or set-group-ID program, and "
                                       "all that it starts; record as root"},
    {counter::time_in_kernel,
     "it was spent in the kernel; record as root, or set kernel.perf_event_paranoid to 1"},
    {counter::time_otherwise_unsampled, "the likely causes are children older than the recording, the kernel "
                                        "time of children that nobody waited for, "
                                        "and late timer interrupts"},
};

struct missing_scripts {
    counter which;
    const char* cause_and_cure;
};

constexpr missing_scripts missing_scripts_table[] = {
    {counter::scripts_missed, "they were taken before the collector had found their process, or while its "
                              "frames were being linked"},
    {counter::scripts_not_permitted, "those are read by eBPF, which was not permitted; record as root"},
    {counter::scripts_without_kernel_support,
     "those are read by eBPF, for which the kernel must be Linux 5.6 or later with CONFIG_DEBUG_INFO_BTF"},
    {counter::scripts_without_program, "those are read by eBPF, only on x86-64 and AArch64, and only if "
                                       "opsuite was built with OPSUITE_EBPF, clang and libbpf"},
    {counter::scripts_of_unknown_version,
     "the interpreter's version or build is unknown; CPython 3.9 to 3.14 are known, except 3.14t"},
    {counter::scripts_at_tracepoints, "those are not read at tracepoints and probes; sample another event"},
};

/// Every recording misses a few, so those are mentioned only beyond 2%.
void add_missing_scripts(const counters& trouble, strings& found)
{
    for (const missing_scripts& one : missing_scripts_table) {
        const u64 tolerated = one.which == counter::scripts_missed ? trouble[counter::scripts_read] / 50 : 0;
        if (trouble[one.which] > tolerated)
            found.push_back(strf("{} stacks show Python's interpreter and not its functions: {}",
                                 trouble[one.which], one.cause_and_cure));
    }
}

/// Switching between tasks costs an event a little of its time, so only more than 2% counts.
void add_multiplexing(const counter_time& time, strings& found)
{
    const u64 missed = time.wanted - std::min(time.wanted, time.counted);
    if (missed <= time.wanted / 50)
        return;
    found.push_back(
        strf("{} had no counter for {:.2f} s of CPU time ({:.0f}%), so its counts are too low; sample "
             "fewer hardware events at once, and stop other users of the PMU",
             time.event, static_cast<double>(missed) / 1e9,
             100 * static_cast<double>(missed) / static_cast<double>(time.wanted)));
}

std::string too_deep_text(const recording_info& recording)
{
    // Only the daemon takes a depth. The other tools always ask for the most.
    if (recording.callgraph_depth >= deepest_stack)
        return strf("deeper than the limit of {} frames, or than kernel.perf_event_max_stack", deepest_stack);
    return strf("deeper than {} frames; raise the daemon's --callgraph", recording.callgraph_depth);
}

} // namespace

counters& counters::operator+=(const counters& other)
{
    for (size_t i = 0; i < values.size(); ++i)
        values[i] += other.values[i];
    for (const counter_time& time : other.counter_times)
        add(time);
    return *this;
}

void counters::add(const counter_time& more)
{
    for (counter_time& time : counter_times) {
        if (time.event == more.event) {
            time.wanted += more.wanted;
            time.counted += more.counted;
            return;
        }
    }
    counter_times.push_back(more);
}

bool counters::has_unsampled_time() const
{
    return std::any_of(std::begin(unsampled_table), std::end(unsampled_table),
                       [&](const unsampled_time& one) { return (*this)[one.which] != 0; });
}

bool counters::has_losses() const
{
    return std::any_of(std::begin(complaint_table), std::end(complaint_table),
                       [&](const complaint& one) { return (*this)[one.which] != 0; });
}

strings counters::complaints(recording_tool tool) const
{
    strings found;
    for (const complaint& one : complaint_table) {
        const char* cure = tool == recording_tool::perf ? one.cure_for_perf : one.cure;
        if (const u64 number = (*this)[one.which]; number != 0)
            found.push_back(strf("{} {}; {}", number, one.cause, cure));
    }
    for (const unsampled_time& one : unsampled_table)
        if (const u64 time = (*this)[one.which]; time != 0)
            found.push_back(strf("{} ms of the job's {} ms of CPU time went unsampled: {}", time,
                                 (*this)[counter::job_time], one.text));
    for (const counter_time& time : counter_times)
        add_multiplexing(time, found);
    add_missing_scripts(*this, found);
    return found;
}

std::string describe(stack_end reason, const recording_info& recording)
{
    const bool by_perf = recording.recorded_by == recording_tool::perf;
    switch (reason) {
    case stack_end::whole:
        return "whole";
    case stack_end::copy_too_short:
        return strf("the stack is larger than its copy; {}",
                    by_perf ? "record with perf record --call-graph dwarf,65528" : "raise --stack-size");
    case stack_end::copy_had_shrunk:
        return "the stack got deep after its copy had shrunk; give --stack-size=32K, which keeps that size";
    case stack_end::largest_copy_too_short:
        return strf("the stack is larger than 64 KB, the most that the kernel copies; build with "
                    "-fno-omit-frame-pointer, and record with {}",
                    by_perf ? "perf record --call-graph fp" : "--unwind=fp");
    case stack_end::no_unwind_data:
        return "code without unwind tables; build with -funwind-tables or install its debug file";
    case stack_end::table_too_large:
        return strf("an unwind table is past the limits on memory and time; build with "
                    "-fno-omit-frame-pointer, and record with {}",
                    by_perf ? "perf record --call-graph fp" : "--unwind=fp");
    case stack_end::table_not_read:
        return "the file with an unwind table could not be read in time; check that its file system answers, "
               "and ulimit -n";
    case stack_end::unknown_registers:
        return "the thread was asleep already, and /proc shows too little of it to find more callers; start "
               "recording before it falls asleep";
    case stack_end::java_without_frame_pointers:
        return "Java's compiled methods have no frame pointers; start java with -XX:+PreserveFramePointer";
    case stack_end::left_out:
        return "rare stacks were stored without their callers, to spare the flash; opcontrol --snapshot has "
               "them whole";
    case stack_end::script_too_deep:
        return "deeper than the limit of 512 frames of a script";
    case stack_end::bad_frame:
        return "a frame leads to no known code";
    case stack_end::too_deep:
        return too_deep_text(recording);
    case stack_end::kernel_walk_limit:
        return "deeper than the kernel follows frame pointers; raise the sysctl kernel.perf_event_max_stack";
    case stack_end::overloaded:
        return "the collector was overloaded; sample less often";
    case stack_end::no_user_stack:
        return "the process was in exec or exit, or a page of its stack was untouched or swapped out";
    }
    return "a reason that this version does not know";
}

} // namespace op
