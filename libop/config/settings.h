#pragma once

#include "libop/config/defaults.h"
#include "libop/model/recording_info.h"
#include "libutil++/base/text.h"

#include <map>

namespace op {

enum class yes_no { unset, yes, no };

/// How to collect. opcontrol stores these; oprofiled and operf get them from flags.
struct settings {
    strings events; ///< as typed; none means the default
    strings probes;
    strings weights;   ///< argN, or fields of tracepoints
    bool wall = false; ///< CPU time and waiting time, with stacks
    bool separate_lib = false, separate_kernel = false, separate_thread = false, separate_cpu = false,
         separate_cgroup = false;
    u32 callgraph_depth = 0;
    u32 stack_size = 0; ///< of the copy that each sample carries; 0 for a size that suits the machine
    bool frame_pointers = false;
    bool script_frames = true; ///< stacks show a script's functions in the place of its interpreter's
    strings image_filter;
    std::string vmlinux; ///< a path, "none", or empty if never given
    yes_no use_kallsyms = yes_no::unset;
    std::string kernel_range;
    std::string session_dir = system_session_dir;
    u64 buffer_size = 0, cpu_buffer_size = 0, buffer_watershed = 0; ///< in samples; 0 for our choice
    i64 flush_interval = 10'000'000'000;                            ///< in nanoseconds
    u64 max_size = default_max_size;
    /// --preset=field: events get a low rate, and the daemon seldom wakes. The preset also gives
    /// `write_interval` and `max_size` other defaults.
    bool is_field = false;
    i64 write_interval = 0;        ///< for so long intervals are joined in memory; 0 to write each
    i64 history = 300'000'000'000; ///< how far back a snapshot reaches
    std::vector<i32> pids, cpus;
    bool children = false; ///< `pids` stand also for their descendants that exist already
    std::string cgroup;
    std::string group;
    bool include_idle = false;
    label_set labels;            ///< for all samples
    bool record_command = false; ///< whether samples get their process's command line as a label
    std::map<std::string, std::string> other_keys; ///< found in a daemonrc, and written back as they were

    bool has_vmlinux() const { return !vmlinux.empty() && vmlinux != "none"; }
    /// Whether kernel samples get names or offsets at all.
    bool resolves_kernel() const { return has_vmlinux() || use_kallsyms != yes_no::no; }
    bool spares_flash() const { return write_interval != 0; }
    /// The start of kernel text from `kernel_range`; 0 if it is not set.
    u64 kernel_start() const;
    /// What is kept apart, as opcontrol --status shows it.
    std::string separate_text() const;
};

/// Sets one value by its daemonrc key, which must be upper case; `what` names it in errors.
/// Returns false for an unknown key.
bool apply_setting(settings& chosen, std::string_view key, const std::string& value, std::string_view what);
/// Every stored value, by daemonrc key.
std::vector<std::pair<std::string, std::string>> list_settings(const settings& chosen);
/// Replaces all five flags from "lib,kernel", "all" or "none".
void apply_separate(settings& chosen, const std::string& list);

} // namespace op
