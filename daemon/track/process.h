#pragma once

#include "daemon/track/live_image.h"
#include "libutil++/base/range_map.h"

namespace op {

class jit_source;

/// What is known about an anonymous mapping: whether it holds a copy of a file's code.
struct copied_text {
    struct candidate {
        image_pointer image;
        u64 bias; ///< run-time address minus link-time address
    };
    bool searched = false;
    std::vector<candidate> candidates;
    std::map<u64, code_place> pages; ///< verdicts by page address; no image where nothing matches
};

struct mapping {
    image_pointer image; ///< null for anonymous memory
    u64 bias = 0;        ///< run-time address minus file offset
    std::shared_ptr<copied_text> copy;
};

/// Mappings as /proc showed them. Records are read some time after they were written, so this lies ahead of
/// the samples until they reach its time.
struct code_snapshot {
    u64 time = 0;
    range_map<mapping> code;
};

struct process {
    i32 pid = 0;
    u64 serial = 0; ///< changes whenever the names below do
    std::string app;
    std::map<i32, std::string> threads; ///< with their names
    std::string name;
    range_map<mapping> code;
    std::optional<code_snapshot> awaited_code; ///< after a gap; until then `code` holds only what is certain
    std::shared_ptr<jit_source> jit;
    i32 parent = 0;
    std::shared_ptr<jit_source> parents_jit; ///< names the anonymous code that it inherited
    u64 parents_functions = 0, fork_time = 0;
    bool awaits_executable = false; ///< the next file that it maps is its new program
    bool may_have_execed = false;   ///< an old kernel reported a new name, and did not say why
    bool is_stale = false;          ///< records about it may have been lost
    u32 anonymous_mappings = 0;
    u32 rechecks_due = 0;
    u64 scanned_in_pass = 0;
    u64 ended_in_pass = 0;

    /// The number of its context for the first event, and when that holds.
    struct {
        u64 serial = 0, interval = 0;
        u32 number = 0;
    } last_context;

    /// A thread through which /proc still shows the process.
    i32 live_task() const { return threads.empty() ? pid : threads.rbegin()->first; }
};

} // namespace op
