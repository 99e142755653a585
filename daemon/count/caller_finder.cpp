#include "daemon/count/caller_finder.h"

#include "daemon/source/chain_limit.h"
#include "daemon/track/kernel_callers.h"

namespace op {
namespace {

/// While a ring is fuller than this, stacks are cut short, so that the collector catches up.
constexpr double ring_fill_that_shortens = 0.6;
constexpr size_t frames_when_overloaded = 16;

/// Each side starts with the address at which it was stopped. A guest's frames and a null end the chain.
void split_call_chain(const sample_record& sample, bool in_kernel, std::vector<u64>& kernel,
                      std::vector<u64>& user)
{
    kernel.clear();
    user.clear();
    u64 side = in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    for (byte_reader in = native_reader(sample.call_chain); !in.done();) {
        const u64 entry = in.get<u64>();
        if (entry >= PERF_CONTEXT_MAX)
            side = entry;
        else if (entry != 0 && side == PERF_CONTEXT_KERNEL)
            kernel.push_back(entry);
        else if (entry != 0 && side == PERF_CONTEXT_USER)
            user.push_back(entry);
        else
            break;
    }
}

/// A record has at most 64 KB, and the sample's other fields take some of that.
bool is_largest_copy(size_t size)
{
    return size >= 62 << 10;
}

/// How much of a copy that starts at `sp` a walk has needed. `outermost` is the last frame that it has found.
u32 bytes_needed(const sample_record& sample, u64 sp, const code_place& outermost, stack_end end)
{
    const u64 reached = outermost.stack_pointer.value - sp;
    const bool has_found_all = end == stack_end::whole || end == stack_end::too_deep;
    if (has_found_all && reached < sample.stack.size())
        return static_cast<u32>(reached);
    return sample.stack_is_full ? stack_need::more_than_copied : static_cast<u32>(sample.stack.size());
}

} // namespace

caller_finder::caller_finder(const settings& chosen, std::string_view machine, const system_view& system,
                             kernel_space& kernel, user_space& user, u32 unshortened_copy_size)
    : most_frames_(chosen.callgraph_depth), copy_size_(chosen.stack_size),
      unshortened_copy_size_(unshortened_copy_size), checks_end_of_chain_(chosen.frame_pointers),
      kernel_cpu_(kernel_architecture(machine)), program_cpu_(program_architecture(machine)),
      longest_chain_(longest_call_chain(system)), kernel_(kernel), user_(user)
{
}

/// False if the kernel's walk of its own stack stopped early.
bool caller_finder::add_kernel_part(const sampled_task& task, std::vector<code_place>& frames)
{
    if (kernel_chain_.empty())
        return true;
    // A precise sample's address may be older than its chain and registers.
    const bool starts_at_sample = kernel_chain_[0] == task.sample.ip.value;
    if (!task.in_kernel && !starts_at_sample)
        frames.push_back(kernel_.locate(runtime_address(kernel_chain_[0])));
    const record_layout& layout = task.from.layout;
    const bool has_real_registers = starts_at_sample && !layout.samples_own_caller;
    const u64 link_register =
        has_real_registers ? interrupt_register(task.sample, layout, kernel_cpu_.perf.link_register_mask) : 0;
    if (layout.samples_own_caller)
        drop_false_start_of_chain(kernel_cpu_, kernel_chain_);
    const bool is_whole = correct_kernel_chain(kernel_cpu_, link_register, kernel_, kernel_chain_);
    for (size_t i = 1; i < kernel_chain_.size(); ++i) {
        const runtime_address call =
            place_of_kernel_caller(kernel_cpu_, kernel_chain_[i], kernel_chain_[i - 1], kernel_);
        frames.push_back(kernel_.locate(call));
    }
    return is_whole;
}

/// False if the kernel's walk has run off the frame pointers.
bool caller_finder::add_user_part(const sampled_task& task, std::vector<code_place>& frames)
{
    if (user_chain_.empty())
        return true;
    const bool starts_at_sample =
        kernel_chain_.empty() && (!task.in_kernel || user_chain_[0] == task.sample.ip.value);
    // Older kernels leave the authentication codes in. The pc tells the width if mappings are missing.
    const u64 mask = return_address_mask_of(kernel_cpu_, address_bits_of(*task.owner, user_chain_[0]));
    for (size_t i = starts_at_sample ? 1 : 0; i < user_chain_.size(); ++i) {
        // All but the first are return addresses; one byte back lies inside the call.
        const u64 address = i == 0 ? user_chain_[i] : (user_chain_[i] & mask) - 1;
        const code_place place = user_.locate(*task.owner, runtime_address(address));
        if (!place.image)
            return false;
        frames.push_back(place);
    }
    return true;
}

/// The kernel does not mark a chain that it cut. A recording may have had a higher limit than we assume.
bool caller_finder::is_at_limit(const sampled_task& task, size_t entries) const
{
    const u64 own_limit = task.from.layout.longest_chain;
    const u64 limit = own_limit != 0 ? own_limit : longest_chain_;
    return entries != 0 && (entries == limit || entries == limit + 1);
}

stack_end caller_finder::add_call_chain(const sampled_task& task, bool with_user_part,
                                        std::vector<code_place>& frames)
{
    split_call_chain(task.sample, task.in_kernel, kernel_chain_, user_chain_);
    const bool is_cut = is_at_limit(task, kernel_chain_.size() + (with_user_part ? user_chain_.size() : 0));
    if (!add_kernel_part(task, frames))
        return is_cut && user_chain_.empty() ? stack_end::kernel_walk_limit : stack_end::bad_frame;
    const size_t frames_before = frames.size();
    const bool is_placed = !with_user_part || add_user_part(task, frames);
    if (is_placed && is_cut)
        return stack_end::kernel_walk_limit;
    if (!with_user_part || user_chain_.empty() || !checks_end_of_chain_)
        return is_placed ? stack_end::whole : stack_end::bad_frame;
    // The kernel stops just as silently at a function without a frame record as at the outermost one.
    const bool is_innermost = frames.size() <= frames_before + (task.in_kernel ? 1 : 0);
    return user_.end_at(frames.back(), is_innermost);
}

stack_end caller_finder::add_copied_stack(const sampled_task& task, std::vector<code_place>& frames)
{
    const sample_record& sample = task.sample;
    if (sample.register_abi == PERF_SAMPLE_REGS_ABI_NONE)
        return stack_end::no_user_stack;
    const bool is_32_bit = sample.register_abi == PERF_SAMPLE_REGS_ABI_32;
    const auto state =
        decode_registers(kernel_cpu_, task.from.layout.user_registers, is_32_bit, sample.registers);
    if (!state)
        return stack_end::no_user_stack;
    if (frames.size() > most_frames_)
        return stack_end::too_deep;

    // The unwinder's first frame is where the user code stopped, which for a user sample is in `frames`
    // already.
    const size_t frames_before = frames.size();
    const bool repeats_sample = !task.in_kernel;
    const size_t room = most_frames_ - frames_before + (repeats_sample ? 1 : 0);
    const bool is_overloaded = task.from.fill > ring_fill_that_shortens;
    const size_t allowed = is_overloaded ? std::min(room, frames_when_overloaded) : room;
    sampled_stack stack{*state, sample.stack, sample.stack_is_full, user_chain_,
                        is_at_limit(task, kernel_chain_.size() + user_chain_.size())};
    stack.time = sample.time;
    const u64 sp = state->value[state->cpu->registers.sp];
    stack.values.address_bits = address_bits_of(*task.owner, sp);
    const stack_end end = user_.unwind_into(*task.owner, stack, allowed, is_overloaded, frames);
    if (task.from.role == stream_role::samples && frames.size() > frames_before)
        need_ += {1, bytes_needed(sample, sp, frames.back(), end)};
    if (repeats_sample && frames.size() > frames_before)
        frames.erase(frames.begin() + static_cast<std::ptrdiff_t>(frames_before));

    if (end == stack_end::too_deep && allowed < room)
        return stack_end::overloaded;
    if (end == stack_end::copy_too_short && sample.stack.size() < unshortened_copy_size_)
        return stack_end::copy_had_shrunk;
    if (end == stack_end::copy_too_short && is_largest_copy(std::max(sample.stack.size(), copy_size_)))
        return stack_end::largest_copy_too_short;
    return end;
}

stack_end caller_finder::add_callers(const sampled_task& task, std::vector<code_place>& frames)
{
    const bool has_copy = (task.from.layout.sample_type & PERF_SAMPLE_STACK_USER) != 0;
    const bool has_user_code = task.owner && !task.owner->app.empty();
    const bool user_chain_is_sound = program_cpu_.kernel_walks_user_stacks_soundly;
    stack_end end = add_call_chain(task, task.owner && !has_copy && user_chain_is_sound, frames);
    // The user's frames say most about a wait, and cannot be joined to a kernel stack that is cut short.
    const bool is_wait = task.from.role == stream_role::wait_stacks;
    if (is_wait && end == stack_end::bad_frame && has_copy && has_user_code) {
        frames.clear();
        end = stack_end::whole;
    }
    if (end == stack_end::whole) {
        if (has_copy && has_user_code)
            end = add_copied_stack(task, frames);
        else if (has_copy && !task.in_kernel)
            end = stack_end::no_user_stack;
        else if (has_user_code && !user_chain_is_sound)
            end = stack_end::no_unwind_data;
    }
    if (frames.size() <= most_frames_)
        return end;
    frames.resize(most_frames_);
    return stack_end::too_deep;
}

} // namespace op
