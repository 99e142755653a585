#pragma once

#include "daemon/source/sampler.h"
#include "daemon/track/kernel_space.h"
#include "daemon/track/user_space.h"
#include "libop/config/settings.h"

namespace op {

/// Finds a sample's callers: in the kernel from the call chain that the kernel walked, and in user code from
/// the stack copy, and from that chain where there is no copy or it ends. Only the thread that drains the
/// rings uses it.
class caller_finder {
public:
    /// `machine` is the `uname -m` of the kernel that wrote the samples. A copy below `unshortened_copy_size`
    /// has been shortened by a copy_sizer.
    caller_finder(const settings& chosen, std::string_view machine, const system_view& system,
                  kernel_space& kernel, user_space& user, u32 unshortened_copy_size);

    struct sampled_task {
        const sample_record& sample;
        const record_origin& from;
        const process* owner; ///< null if there is none
        bool in_kernel;
    };
    /// `frames` holds the sample's own place, and gets its callers, innermost first.
    stack_end add_callers(const sampled_task& task, std::vector<code_place>& frames);
    /// Of the samples since the last call, without those of waits.
    stack_need take_need() { return std::exchange(need_, {}); }

private:
    bool is_at_limit(const sampled_task& task, size_t entries) const;
    stack_end add_call_chain(const sampled_task& task, bool with_user_part, std::vector<code_place>& frames);
    bool add_kernel_part(const sampled_task& task, std::vector<code_place>& frames);
    bool add_user_part(const sampled_task& task, std::vector<code_place>& frames);
    stack_end add_copied_stack(const sampled_task& task, std::vector<code_place>& frames);

    size_t most_frames_;
    size_t copy_size_; ///< as asked for; 0 if the collector chose it
    u32 unshortened_copy_size_;
    bool checks_end_of_chain_; ///< the user has chosen frame pointers, and is told where they run out
    const architecture& kernel_cpu_;
    const architecture& program_cpu_;
    u64 longest_chain_;
    kernel_space& kernel_;
    user_space& user_;
    std::vector<u64> kernel_chain_, user_chain_; ///< of the sample at hand
    stack_need need_;
};

} // namespace op
