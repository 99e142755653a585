#pragma once

#include "daemon/track/process_table.h"
#include "daemon/unwind/unwinder.h"

namespace op {

/// Places a process's addresses in images.
class user_space {
public:
    user_space(system_view system, image_registry& images, const process_table& processes);

    /// No image if nothing is mapped there. Anonymous code gets its process's JIT image and its run-time
    /// address.
    code_place locate(process& p, runtime_address address);
    /// Stands for addresses that locate() cannot place.
    code_place unmapped() const { return {unmapped_.get(), {}}; }

    /// Appends a stack's frames. Under `pressure` no table is loaded and no new rule is worked out.
    stack_end unwind_into(process& p, const registers& state, const sample_record& s, size_t most_frames,
                          bool pressure, std::vector<code_place>& frames);

    const vector_page_layout* vector_page = nullptr; ///< null if processes have none

private:
    class process_code;
    code_place find_original(process& p, copied_text& copy, runtime_address address);
    void find_candidates(process& p, copied_text& copy, runtime_address address);

    system_view system_;
    image_registry& images_;
    const process_table& processes_;
    image_pointer unmapped_;
    image_pointer vectors_;
};

} // namespace op
