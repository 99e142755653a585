#include "daemon/unwind/sleeper_unwinder.h"

#include "daemon/unwind/leaf_caller.h"
#include "daemon/unwind/register_guard.h"

namespace op {
namespace {

/// The walks over one thread's stack.
class sleeper_walks {
public:
    struct outcome {
        stack_end end;
        bool lacks_link_register;
        std::vector<u64> resumed; ///< see register_guard
    };

    sleeper_walks(const sleeper_process& owner, const sleeper_copy& copy)
        : owner_(owner), copy_(copy), rules_(rules_for(owner.cpu)), state_{&owner.cpu, copy.call.pc}
    {
        state_.address_bits = owner.address_bits;
        set(owner.cpu.registers.sp, copy.call.sp);
        const std::span<const u8> holders = rules_ ? rules_->system_call_arguments : std::span<const u8>();
        for (size_t i = 0; i < std::min(holders.size(), copy.call.arguments.size()); ++i)
            set(holders[i], copy.call.arguments[i]);
    }

    stack_end run(size_t most_frames)
    {
        const outcome first = walk(most_frames);
        if (!first.lacks_link_register || !rules_ || !rules_->decode_flow)
            return first.end;
        const std::optional<u64> link = find_link_register();
        if (link && !needs_larger_copy_) {
            set(owner_.cpu.registers.return_column, *link);
            return walk(most_frames).end;
        }
        owner_.code.keep_frames(1);
        return needs_larger_copy_ ? stack_end::copy_too_short : stack_end::unknown_registers;
    }

private:
    void set(u8 reg, u64 value)
    {
        state_.value[reg] = value;
        known_ |= only_register(reg);
    }

    /// Its frames replace those of an earlier walk.
    outcome walk(size_t most_frames)
    {
        owner_.code.keep_frames(0);
        register_guard guard(owner_.cpu, known_, owner_.code);
        const stack_end end =
            guard.judge(unwind(state_, copy_.user_stack, copy_.is_full, guard, most_frames));
        return {end, guard.lacks_link_register(), guard.resumed()};
    }

    /// Whether the value leads to the outermost frame, by calls that the code has.
    bool is_sound_link_register(u64 link, call_tracer& calls)
    {
        constexpr size_t most_frames_of_trial = 1024;
        set(owner_.cpu.registers.return_column, link);
        const outcome trial = walk(most_frames_of_trial);
        const bool may_be_whole = trial.end == stack_end::whole || trial.end == stack_end::copy_too_short;
        if (!may_be_whole || !agrees_with_calls(calls, owner_.cpu, std::span(trial.resumed).subspan(1)))
            return false;
        needs_larger_copy_ = needs_larger_copy_ || trial.end == stack_end::copy_too_short;
        return true;
    }

    /// Nothing unless just one value is sound.
    std::optional<u64> find_link_register()
    {
        call_tracer calls(*rules_, owner_.text, owner_.known_calls);
        const stack_memory stack{copy_.call.sp, copy_.user_stack, owner_.cpu.word_size};
        std::vector<u64> sound;
        for (const u64 link : possible_link_registers(calls, state_, stack))
            if (is_sound_link_register(link, calls))
                sound.push_back(link);
        const bool has_seen_all = !calls.is_exhausted();
        return sound.size() == 1 && has_seen_all ? std::optional(sound.front()) : std::nullopt;
    }

    const sleeper_process& owner_;
    const sleeper_copy& copy_;
    const architecture_rules* rules_;
    registers state_;
    register_set known_ = 0;
    bool needs_larger_copy_ = false;
};

} // namespace

stack_end unwind_sleeper(const sleeper_process& owner, const sleeper_copy& copy, size_t most_frames)
{
    return sleeper_walks(owner, copy).run(most_frames);
}

} // namespace op
