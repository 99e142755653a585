// How a converter finds a sample's callers.
#include "daemon/attribute/converter.h"

namespace op {
namespace {

constexpr double fill_that_shortens = 0.6; // of a ring
constexpr size_t frames_under_pressure = 16;

} // namespace

/// The kernel's own walk.
void converter::add_call_chain(const sample_record& s, bool in_kernel, process* p, bool with_user_part,
                               stack_end& end)
{
    constexpr size_t kernels_usual_limit = 127;
    u64 side = in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    bool first_of_side = true;
    size_t entries = 0;
    for (byte_reader in = native_reader(s.call_chain); !in.done();) {
        const u64 entry = in.get<u64>();
        if (entry >= PERF_CONTEXT_MAX) {
            side = entry;
            first_of_side = true;
            continue;
        }
        const bool is_call = !std::exchange(first_of_side, false);
        if (entries++ == 0 && (entry == s.ip.value || in_kernel == (side == PERF_CONTEXT_KERNEL)))
            continue; // the sample itself
        if (entry == 0 ||
            (side != PERF_CONTEXT_KERNEL && (side != PERF_CONTEXT_USER || !with_user_part || !p)))
            break;
        const runtime_address address(entry - (is_call ? 1 : 0));
        const code_place place =
            side == PERF_CONTEXT_KERNEL ? kernel_.locate(address) : user_.locate(*p, address);

        if (!place.image) { // the walk has run off the frame pointers
            end = stack_end::bad_frame;
            break;
        }
        frames_.push_back(place);
    }
    if (entries >= kernels_usual_limit && entries <= kernels_usual_limit + 1)
        end = stack_end::too_deep;
}

stack_end converter::add_callers(const sample_record& s, bool in_kernel, process* p,
                                 const record_origin& from)
{
    const size_t depth = how_.chosen.callgraph_depth;
    const bool has_copy = (from.layout.sample_type & PERF_SAMPLE_STACK_USER) != 0;
    // 32-bit ARM's walker expects a frame that compilers no longer make, and gives false callers.
    const bool walk_is_sound = !how_.machine.starts_with("arm");
    stack_end end = stack_end::whole;
    add_call_chain(s, in_kernel, p, !has_copy && walk_is_sound, end);
    if (!has_copy && !walk_is_sound && p && !p->app.empty())
        end = stack_end::no_unwind_data;
    const auto state = has_copy && p && !p->app.empty() && end == stack_end::whole &&
                               s.register_abi != PERF_SAMPLE_REGS_ABI_NONE
                           ? decode_registers(how_.machine, from.layout.user_registers,
                                              s.register_abi == PERF_SAMPLE_REGS_ABI_32, s.registers)
                           : std::nullopt;
    if (state && frames_.size() < depth + 1) {
        const bool pressure = from.fill > fill_that_shortens;
        const size_t before = frames_.size();
        const size_t room = depth - before + (in_kernel ? 0 : 1);
        end = user_.unwind_into(*p, *state, s, pressure ? std::min(room, frames_under_pressure) : room,
                                pressure, frames_);
        if (!in_kernel && frames_.size() > before) // the first is the sample itself
            frames_.erase(frames_.begin() + static_cast<std::ptrdiff_t>(before));
        if (pressure && end == stack_end::too_deep && room > frames_under_pressure)
            end = stack_end::overloaded;
    } else if (has_copy && end == stack_end::whole && (!in_kernel || (p && !p->app.empty()))) {
        end = stack_end::no_user_stack;
    }
    if (frames_.size() > depth) {
        frames_.resize(depth);
        end = stack_end::too_deep;
    }
    return end;
}

} // namespace op
