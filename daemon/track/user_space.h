#pragma once

#include "daemon/track/process_table.h"
#include "daemon/unwind/fallback_unwinder.h"
#include "daemon/unwind/sleeper_unwinder.h"
#include "daemon/unwind/unwind_budget.h"

namespace op {

/// The bits that the addresses of a process's code and stack take. The kernel puts its libraries, its vDSO
/// and its stack at the top of its address space, and an authentication code only above that.
u8 address_bits_of(const process& owner, u64 sp);

/// Places a process's addresses in images. Only the thread that drains the rings uses it.
class user_space {
public:
    /// `vector_page` is null if processes have none.
    user_space(system_view system, image_registry& images, process_table& processes,
               const vector_page_layout* vector_page, u64 unwind_cache_bytes);

    void begin_pass();

    /// No image if nothing is mapped there. Anonymous code gets its process's JIT image, and an address whose
    /// generation is still to be found.
    code_place locate(const process& owner, runtime_address address);
    /// Stands for addresses that locate() cannot place.
    code_place unmapped() const { return {unmapped_.get(), {}}; }

    /// Appends the frames of a sample's stack copy. When `overloaded`, no unwind table is loaded and no new
    /// rule is worked out.
    stack_end unwind_into(const process& owner, const sampled_stack& sample, size_t most_frames,
                          bool overloaded, std::vector<code_place>& frames);
    /// The same for a thread that gave no sample. `usual_cpu` is taken for the process's architecture if the
    /// image in which it sleeps does not tell.
    stack_end unwind_sleeper_into(const process& owner, const architecture& usual_cpu,
                                  const sleeper_copy& copy, size_t most_frames,
                                  std::vector<code_place>& frames);
    /// For the last frame that the kernel has found by frame pointers: whole only if it has no caller.
    stack_end end_at(const code_place& place, bool interrupted);

private:
    class process_code;
    /// Null if the place is in no file that was ever opened.
    unwind_table* table_of(const code_place& place) const;
    process_text text_of(const process& owner, const architecture& cpu);
    code_place locate_in_vector_page(runtime_address address);

    system_view system_;
    image_registry& images_;
    process_table& processes_;
    const vector_page_layout* vector_page_;
    std::shared_ptr<unwind_budget> unwind_budget_;
    image_pointer unmapped_;
    image_pointer skipped_; ///< stands for callers that are missing in the middle of a stack
    image_pointer vectors_;

    /// Of the process whose sleeping thread was unwound last in this pass.
    struct known_calls {
        u64 process_id = 0;
        call_tracer::findings found;
    };
    std::optional<known_calls> known_calls_;
};

} // namespace op
