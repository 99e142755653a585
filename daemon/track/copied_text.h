#pragma once

#include "daemon/system/system_view.h"
#include "daemon/track/image_registry.h"

namespace op {

/// Tells whether an anonymous mapping holds a copy of a file's code, as when a program moves its text to huge
/// pages. A page counts as a copy only if its bytes equal the file's.
class copied_text {
public:
    /// What is needed to look into the process.
    struct access {
        const system_view& system;
        image_registry& images;
        i32 pid, task;
    };
    /// No image unless the address is in a copy.
    code_place find_original(runtime_address address, const access& process);

private:
    struct candidate {
        image_pointer image;
        load_segments segments;
        u64 bias; ///< run-time address minus link-time address
    };
    void find_candidates(runtime_address address, const access& process);
    void add_candidate(const mapping_record& neighbour, const access& process);
    code_place compare_page(runtime_address address, const access& process) const;

    bool has_searched_ = false;
    std::vector<candidate> candidates_;
    std::map<u64, code_place> pages_; ///< verdicts by page address; no image where nothing matches
};

} // namespace op
