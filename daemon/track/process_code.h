#pragma once

#include "daemon/track/user_space.h"
#include "daemon/unwind/fallback_unwinder.h"

namespace op {

/// Gives the unwinder the rules for one sample's frames, and collects their places.
class user_space::process_code final : public sleeper_code_map, public code_checker {
public:
    process_code(user_space& space, const process& owner, const architecture& cpu, u64 time, bool overloaded,
                 std::vector<code_place>& frames)
        : space_(space), process_(owner), cpu_(cpu), time_(time), overloaded_(overloaded), frames_(frames),
          frames_before_(frames.size())
    {
    }

    const unwind_rule* enter(const visit& frame) override;
    std::optional<u64> distance_to_fp() override;
    void keep_frames(size_t count) override;

    return_site site_after(runtime_address call_end) override;
    const unwind_rule& second_opinion() override;
    void add_gap() override;

private:
    code_place locate(runtime_address address);
    const unwind_rule* enter_without_table(const visit& frame, const code_place& place);
    const unwind_rule& rule_in_jit_code(const visit& frame);
    void move_to_return_address(const unwind_rule& rule);

    user_space& space_;
    const process& process_;
    const architecture& cpu_;
    const u64 time_; ///< of the sample
    const bool overloaded_;
    std::vector<code_place>& frames_;
    const size_t frames_before_;

    /// The frame that was entered last.
    struct entered_frame {
        unwind_table* table = nullptr;
        file_offset offset;
        bool interrupted = false;
        bool is_read_from_code = false;
    };
    entered_frame last_;
};

} // namespace op
