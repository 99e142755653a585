#pragma once

#include "daemon/jit/jit_budget.h"
#include "daemon/jit/jit_log.h"
#include "daemon/jit/jit_writer.h"
#include "daemon/system/program_root.h"

namespace op {

/// The tasks through which a process's /tmp and its owner may be found in /proc.
struct jit_process {
    i32 pid;
    i32 live_thread;
    i32 parent;
};

/// Finds one process's /tmp/perf-PID.map, and decides whether that or its jitdump may be read: only a regular
/// file that jit_writer takes for the process's own may. A file call works on a copy.
class jit_files {
public:
    jit_files(system_view system, const jit_process& process, std::shared_ptr<jit_budget> budget);

    /// `path` is where the process has it. From then on the map is left alone.
    void use_dump(const opened_file& dump, std::string_view path);
    /// Belongs inside a file call for device(). Nothing if there is no file to read.
    std::optional<jit_file> look();
    file_device device() const;
    /// Null if there is none, or it was refused.
    const shared_file& dump() const { return dump_; }

    /// Why the last look gave nothing, unless there was no file.
    const std::string& problem() const { return problem_.empty() ? dump_problem_ : problem_; }

private:
    shared_file find_tmp();
    void read_process();
    bool accept(const shared_file& file, std::string_view name, struct stat& status);
    bool is_public_folder(std::string path) const;
    std::optional<jit_file> look_at_dump();
    opened_file open_map();
    std::optional<jit_file> look_at_map();

    system_view system_;
    jit_process process_;
    std::shared_ptr<jit_budget> budget_;
    std::optional<i32> task_; ///< through which /proc is read, once that has been done
    jit_writer writer_;
    std::string problem_;

    shared_file tmp_; ///< held, since a map may be written as the process exits
    std::string map_name_;
    shared_file map_; ///< held, since names are read from it when they are needed
    bool map_is_in_public_folder_ = false;

    shared_file dump_;
    std::string dump_folder_, dump_problem_;
    std::optional<bool> dump_is_in_public_folder_;
    bool has_accepted_dump_ = false;
};

} // namespace op
