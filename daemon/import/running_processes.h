#pragma once

#include "daemon/import/recorded_files.h"
#include "libutil++/base/range_map.h"

namespace op {

/// Follows a recording's side-band records, so that it can describe the processes that are still running,
/// with their threads, mappings and cgroups, as perf would from /proc. It opens no files.
class running_processes {
public:
    explicit running_processes(const surveyed_recording& recording) : recording_(recording) {}

    /// Whether the record tells of a task, a mapping or a cgroup.
    static bool follows(const record& candidate);
    /// Records come in order of time. Those that it does not follow are ignored.
    void add(const record& next);
    /// COMM, MMAP2 and CGROUP records without times, which any recording's header can parse.
    strings synthesize_records() const;

private:
    /// What a range of addresses maps. It stays true when the range is split.
    struct mapped_code {
        std::string name;
        u64 bias = 0; ///< run-time address minus file offset
        u64 device = 0;
        u64 inode = 0;
        std::string build_id; ///< empty unless it is certain
    };
    using code_range = range_map<mapped_code>::range;
    struct running_process {
        std::map<i32, std::string> thread_names; ///< by tid
        range_map<mapped_code> code;
        /// The process is named after its first mapping, whatever has been mapped over that since.
        std::optional<code_range> first_mapping;
        bool began_with_exec = false;
    };

    void add_name(const name_record& named);
    void add_fork(const task_record& task);
    void add_exit(const task_record& task);
    void add_mapping(const mapping_record& mapping);
    static std::string mapping_record_for(i32 pid, const code_range& range);

    const surveyed_recording& recording_;
    std::map<i32, running_process> processes_; ///< by pid
    std::map<u64, std::string> cgroup_paths_;  ///< by id
};

/// The bytes of a record. An MMAP2 record states `build_id` in place of its device and inode, unless that is
/// empty.
std::string record_with_build_id(const record& original, std::string_view build_id);

} // namespace op
