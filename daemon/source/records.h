#pragma once

#include "daemon/source/perf_abi.h"
#include "libutil++/base/bytes.h"

#include <optional>
#include <vector>

/// The kernel's records, live or from a perf.data file. Views point into the record's bytes.
namespace op {

/// What is needed of an event's accepted attr to parse its records.
struct record_layout {
    u64 sample_type = 0;
    u64 read_format = 0;
    u64 branch_sample_type = 0;
    u64 user_registers = 0;
    bool sample_id_all = false;
    bool marks_exec = false;      ///< COMM records tell an exec from a new name
    bool monotonic_clock = false; ///< times are CLOCK_MONOTONIC
    u64 interrupt_registers = 0;
    u16 longest_chain = 0; ///< 0 where the sysctl kernel.perf_event_max_stack sets it

    static record_layout of(const perf_event_attr& attr);
};

struct record {
    u32 type = 0;
    u16 misc = 0;
    std::string_view body; ///< after the header

    /// `bytes` starts with a header, and holds at least as much as that states.
    static record from(std::string_view bytes);
    u16 cpu_mode() const { return misc & PERF_RECORD_MISC_CPUMODE_MASK; }
};

/// In the body of a sample that has a time.
u64 bytes_before_time(const record_layout& layout);
/// 0 if the record carries none.
u64 time_of(const record& r, const record_layout& layout);
/// The id of the event that wrote it, if it carries one.
std::optional<u64> event_id_of(const record& r, const record_layout& layout);

struct sample_record {
    runtime_address ip;
    i32 pid = -1, tid = -1, cpu = -1;
    u64 time = 0;
    u64 period = 0;
    u64 cgroup = 0;              ///< its id; 0 if the sample carries none
    std::string_view call_chain; ///< 64-bit words
    u64 register_abi = 0;
    std::string_view registers;           ///< 64-bit words, in the order of the mask's bits
    std::string_view stack;               ///< the valid bytes, from the stack pointer up
    bool stack_is_full = false;           ///< the copy stopped at its size limit
    std::string_view interrupt_registers; ///< like `registers`, but of the sampled code, kernel or user
    u64 data_address = 0;
    std::string_view readings; ///< for parse_readings()
    std::string_view raw;      ///< a tracepoint's fields, or a BPF program's output
    std::string_view branches; ///< entries of three words: from, to and flags; the newest first
};
sample_record parse_sample(const record& r, const record_layout& layout);

/// A counter's running total at the moment of a sample.
struct counter_reading {
    u64 id = 0; ///< 0 if the event was opened without PERF_FORMAT_ID
    u64 value = 0;
};
/// One for each event of the sample's group; none without PERF_SAMPLE_READ.
std::vector<counter_reading> parse_readings(const sample_record& s, const record_layout& layout);

struct mapping_record {
    i32 pid = 0, tid = 0;
    runtime_address start, end;
    file_offset offset;
    u64 device = 0, inode = 0; ///< 0 where the record has none
    std::string_view build_id;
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

/// The kernel's byte order, which is ours.
inline byte_reader native_reader(std::string_view bytes)
{
    return byte_reader(bytes, std::endian::native);
}

} // namespace op
