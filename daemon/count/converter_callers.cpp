// How a converter finds a sample's callers.
#include "daemon/count/converter.h"

namespace op {
namespace {

constexpr double fill_that_shortens = 0.6; // of a ring
constexpr size_t frames_under_pressure = 16;

/// Each side starts with the address at which it was stopped. A guest's frames and a null end the chain.
void split_call_chain(const sample_record& s, bool in_kernel, std::vector<u64>& kernel,
                      std::vector<u64>& user)
{
    kernel.clear();
    user.clear();
    u64 side = in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    for (byte_reader in = native_reader(s.call_chain); !in.done();) {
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

/// 0 if the sample does not carry it.
u64 link_register_of(const sample_record& s, const record_layout& layout, u64 link_mask)
{
    if ((layout.interrupt_registers & link_mask) == 0 || s.interrupt_registers.empty())
        return 0;
    const auto before = static_cast<u64>(std::popcount(layout.interrupt_registers & (link_mask - 1)));
    return native_reader(s.interrupt_registers).skip(8 * before).get<u64>();
}

/// A record has at most 64 KB, and the sample's other fields take some of that.
bool is_largest_copy(size_t size)
{
    return size >= 62 << 10;
}

} // namespace

/// False if the kernel's walk stopped early.
bool converter::add_kernel_callers(const sample_record& s, bool in_kernel, const record_layout& layout)
{
    if (kernel_chain_.empty())
        return true;
    // A precise sample's address may be older than its chain and registers.
    const bool starts_at_sample = kernel_chain_[0] == s.ip.value;
    if (!in_kernel && !starts_at_sample)
        frames_.push_back(kernel_.locate(runtime_address(kernel_chain_[0])));
    const u64 link = starts_at_sample ? link_register_of(s, layout, kernel_cpu_.perf.link_register_mask) : 0;
    const bool is_whole = correct_kernel_chain(kernel_cpu_, link, kernel_, kernel_chain_);
    for (size_t i = 1; i < kernel_chain_.size(); ++i)
        frames_.push_back(kernel_.locate(
            place_of_kernel_caller(kernel_cpu_, kernel_chain_[i], kernel_chain_[i - 1], kernel_)));
    return is_whole;
}

/// False if the kernel's walk has run off the frame pointers.
bool converter::add_user_callers(const sample_record& s, bool in_kernel, process& p)
{
    for (size_t i = 0; i < user_chain_.size(); ++i) {
        const bool is_sample =
            i == 0 && kernel_chain_.empty() && (!in_kernel || user_chain_[0] == s.ip.value);
        if (is_sample)
            continue;
        const code_place place = user_.locate(p, runtime_address(user_chain_[i] - (i == 0 ? 0 : 1)));
        if (!place.image)
            return false;
        frames_.push_back(place);
    }
    return true;
}

/// The kernel's own walk. Its user part is used if there is a process.
stack_end converter::add_call_chain(const sample_record& s, bool in_kernel, process* p,
                                    const record_layout& layout)
{
    split_call_chain(s, in_kernel, kernel_chain_, user_chain_);
    // The kernel does not mark a chain that it cut. A recording may have had a higher limit than we assume.
    const u64 limit = layout.longest_chain != 0 ? layout.longest_chain : longest_chain_;
    const size_t entries = kernel_chain_.size() + (p ? user_chain_.size() : 0);
    const bool is_at_limit = entries != 0 && (entries == limit || entries == limit + 1);
    if (!add_kernel_callers(s, in_kernel, layout))
        return is_at_limit && user_chain_.empty() ? stack_end::kernel_walk_limit : stack_end::bad_frame;
    if (p && !add_user_callers(s, in_kernel, *p))
        return stack_end::bad_frame;
    return is_at_limit ? stack_end::kernel_walk_limit : stack_end::whole;
}

/// Unwinds the copy of the user's stack.
stack_end converter::add_copied_stack(const sample_record& s, bool in_kernel, process& p,
                                      const record_origin& from)
{
    const auto state = s.register_abi != PERF_SAMPLE_REGS_ABI_NONE
                           ? decode_registers(kernel_cpu_, from.layout.user_registers,
                                              s.register_abi == PERF_SAMPLE_REGS_ABI_32, s.registers)
                           : std::nullopt;
    if (!state)
        return stack_end::no_user_stack;
    const size_t before = frames_.size();
    if (before > how_.chosen.callgraph_depth)
        return stack_end::too_deep;
    const size_t room = how_.chosen.callgraph_depth - before + (in_kernel ? 0 : 1);
    const bool pressure = from.fill > fill_that_shortens;
    const size_t most_frames = pressure ? std::min(room, frames_under_pressure) : room;
    const stack_end end = user_.unwind_into(p, *state, s, most_frames, pressure, frames_);
    if (!in_kernel && frames_.size() > before) // the first is the sample itself
        frames_.erase(frames_.begin() + static_cast<std::ptrdiff_t>(before));
    if (end == stack_end::too_deep && most_frames < room)
        return stack_end::overloaded;
    if (end == stack_end::copy_too_short &&
        is_largest_copy(std::max<size_t>(s.stack.size(), how_.chosen.stack_size)))
        return stack_end::largest_copy_too_short;
    return end;
}

stack_end converter::add_callers(const sample_record& s, bool in_kernel, process* p,
                                 const record_origin& from)
{
    const bool has_copy = (from.layout.sample_type & PERF_SAMPLE_STACK_USER) != 0;
    const bool has_program = p && !p->app.empty();
    const bool user_walk_is_sound = program_cpu_.kernel_walks_user_stacks_soundly;
    stack_end end = add_call_chain(s, in_kernel, !has_copy && user_walk_is_sound ? p : nullptr, from.layout);
    if (end == stack_end::whole) {
        if (has_copy && has_program)
            end = add_copied_stack(s, in_kernel, *p, from);
        else if (has_copy && !in_kernel)
            end = stack_end::no_user_stack;
        else if (!user_walk_is_sound && has_program)
            end = stack_end::no_unwind_data;
    }
    if (frames_.size() > how_.chosen.callgraph_depth) {
        frames_.resize(how_.chosen.callgraph_depth);
        end = stack_end::too_deep;
    }
    return end;
}

} // namespace op
