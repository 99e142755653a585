#pragma once

#include "daemon/unwind/architecture_rules.h"
#include "daemon/unwind/frame_model.h"

namespace op {

/// An instruction at its link-time address.
struct placed_step : code_step {
    u64 address = 0;

    u64 end() const { return address + size; }
    /// Of a direct jump or call.
    u64 target() const { return address + static_cast<u64>(distance); }
};

/// An image's instructions, for working out one rule. Only so many are decoded, and all later ones count as
/// not understood, which ends any search.
class code_text {
public:
    /// `rules` must have a dialect.
    code_text(const architecture_rules& rules, const image_code& image) : rules_(rules), image_(image) {}

    const architecture& cpu() const { return rules_.cpu; }
    const code_dialect& dialect() const { return *rules_.dialect; }
    const image_code& image() const { return image_; }
    frame_model new_model() const { return {cpu(), dialect()}; }
    bool follows_call(u64 address) const { return rules_.follows_call(link_address(address), image_.read); }
    /// A search that found nothing proves nothing then.
    bool is_exhausted() const { return steps_left_ == 0; }

    std::optional<placed_step> at(u64 address);
    /// At most `count` instructions, up to the first that does not fall through.
    std::vector<placed_step> straight_run(u64 address, size_t count);
    /// The instructions that end at `end` or before, from `distance` bytes earlier. Decoding may begin within
    /// an instruction, so the first few may be false. Empty unless the last one ends just at `end`.
    std::vector<placed_step> run_before(u64 end, u64 distance);

    /// Whether the instruction takes room from the stack, as a prologue does.
    bool grows_stack(const code_step& step) const;
    /// Whether it gives sp a value that follows from neither sp nor fp by a constant.
    bool replaces_sp(const code_step& step) const;

private:
    const architecture_rules& rules_;
    const image_code& image_;
    size_t steps_left_ = 16'000;
};

} // namespace op
