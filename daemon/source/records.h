#pragma once

#include "daemon/source/perf_abi.h"
#include "libutil++/base/bytes.h"

#include <optional>
#include <vector>

/// The records that perf events write, whether they come from a perf ring or from a perf.data file. Their
/// formats are in perf_event_open(2). All but samples are called side-band records: they tell of mappings,
/// tasks and the like.
///
/// Every string_view points into the record's bytes. A parser throws if the record is too short.
namespace op {

/// The parts of an event's perf_event_attr that decide how its records are laid out.
struct record_layout {
    u64 sample_type = 0;
    u64 read_format = 0;
    u64 branch_sample_type = 0;
    u64 user_registers = 0;       ///< sample_regs_user
    bool sample_id_all = false;   ///< side-band records end with a trailer that has their time and ids
    bool marks_exec = false;      ///< COMM records tell an exec from a new name
    bool monotonic_clock = false; ///< times are CLOCK_MONOTONIC
    u64 interrupt_registers = 0;  ///< sample_regs_intr
    u16 longest_chain = 0; ///< sample_max_stack; 0 where the sysctl kernel.perf_event_max_stack sets it
    /// A kernel sample's address is where the code that took it returns to, as at a tracepoint.
    bool samples_own_caller = false;

    static record_layout of(const perf_event_attr& attr);
};

struct record {
    u32 type = 0;          ///< a PERF_RECORD_*
    u16 misc = 0;          ///< PERF_RECORD_MISC_* bits, whose meaning depends on the type
    std::string_view body; ///< all that follows the header

    /// `bytes` starts with a perf_event_header, and may go on beyond the record.
    static record from(std::string_view bytes);
    /// PERF_RECORD_MISC_KERNEL, _USER, or one of the modes of virtual machines.
    u16 cpu_mode() const { return misc & PERF_RECORD_MISC_CPUMODE_MASK; }
};

/// The offset of the time in a sample's body, for a layout with PERF_SAMPLE_TIME.
u64 bytes_before_time(const record_layout& layout);
/// The time of a record of any type; 0 if it carries none.
u64 time_of(const record& r, const record_layout& layout);
/// The id of the event that wrote a record of any type, if it carries one.
std::optional<u64> event_id_of(const record& r, const record_layout& layout);

/// The body of a SAMPLE record. A field that the layout lacks keeps its default.
struct sample_record {
    runtime_address ip;
    i32 pid = -1, tid = -1, cpu = -1;
    u64 time = 0;
    u64 period = 0;
    u64 cgroup = 0;                       ///< its id
    std::string_view call_chain;          ///< 64-bit addresses and PERF_CONTEXT_* markers, innermost first
    u64 register_abi = 0;                 ///< a PERF_SAMPLE_REGS_ABI_*, for `registers`
    std::string_view registers;           ///< of user mode: a word for each bit of the layout's mask
    std::string_view stack;               ///< a copy of the user stack, from the stack pointer up
    bool stack_is_full = false;           ///< the copy stopped at its size limit
    std::string_view interrupt_registers; ///< like `registers`, but of the sampled code, kernel or user
    u64 data_address = 0;
    std::string_view readings; ///< for parse_readings()
    std::string_view raw;      ///< a tracepoint's fields, or a BPF program's output
    std::string_view branches; ///< entries of three words: from, to and flags; the newest first
};
sample_record parse_sample(const record& r, const record_layout& layout);

/// The task, time and CPU at the end of a side-band record, for a layout with `sample_id_all`.
sample_record parse_trailer(const record& r, const record_layout& layout);
/// One of `interrupt_registers`, by its bit in perf's mask; 0 if the sample does not carry it.
u64 interrupt_register(const sample_record& sample, const record_layout& layout, u64 register_bit);

/// A counter's running total at the moment of a sample.
struct counter_reading {
    u64 id = 0; ///< 0 if the event was opened without PERF_FORMAT_ID
    u64 value = 0;
};
/// One for each event of the sample's group; none without PERF_SAMPLE_READ.
std::vector<counter_reading> parse_readings(const sample_record& sample, const record_layout& layout);

/// The body of an MMAP or an MMAP2 record.
struct mapping_record {
    i32 pid = 0, tid = 0;
    runtime_address start, end;
    file_offset offset;
    u64 device = 0, inode = 0; ///< 0 where the record has none
    std::string_view build_id; ///< empty where the record has none
    std::string_view name;
    bool executable = true;
};
mapping_record parse_mapping(const record& r);

/// The body of a FORK or an EXIT record. The kernel writes them for threads too.
struct task_record {
    i32 pid = 0, parent_pid = 0;
    i32 tid = 0, parent_tid = 0;

    bool is_main_thread() const { return pid == tid; }
};
task_record parse_task(const record& r);

/// The body of a COMM record: a thread has a new name.
struct name_record {
    i32 pid = 0, tid = 0;
    std::string_view name;
    bool is_exec = false; ///< always false unless the layout `marks_exec`
};
name_record parse_name(const record& r);

/// The body of a KSYMBOL record: the kernel has generated or freed code, such as a BPF program.
struct ksymbol_record {
    u64 address = 0, size = 0;
    std::string_view name;
    bool is_removal = false;
};
ksymbol_record parse_ksymbol(const record& r);

/// The body of a CGROUP record: a cgroup has been created.
struct cgroup_record {
    u64 id = 0; ///< as in sample_record::cgroup
    std::string_view path;
};
cgroup_record parse_cgroup(const record& r);

/// How many records a LOST record reports, or how many samples a LOST_SAMPLES record does.
u64 parse_lost_count(const record& r);

/// Records are in the byte order of the machine that runs this program.
inline byte_reader native_reader(std::string_view bytes)
{
    return byte_reader(bytes, std::endian::native);
}

} // namespace op
