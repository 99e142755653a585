#include "daemon/source/sample_hook.h"

#include "daemon/source/bpf_calls.h"
#include "daemon/source/hook_mark.h"

#include <sys/ioctl.h>

namespace op {
namespace {

/// The program's records share these with the samples, so that a ring's reader finds times at one place.
constexpr u64 shared_sample_fields =
    PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU;

record_layout layout_of_hook_output(const record_layout& of_samples)
{
    return {.sample_type = (of_samples.sample_type & shared_sample_fields) | PERF_SAMPLE_RAW};
}

perf_event_attr hook_output_attr(const record_layout& of_samples)
{
    perf_event_attr attr{};
    attr.size = sizeof attr;
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_BPF_OUTPUT;
    attr.sample_period = 1;
    attr.sample_type = layout_of_hook_output(of_samples).sample_type;
    attr.sample_id_all = 1;
    attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    return attr;
}

/// In C:
///     u32* entry = bpf_map_lookup_elem(first_output, &(u32){0});
///     if (entry) {
///         *entry = index;
///         bpf_tail_call(context, program, 0);
///     }
///     return 1;
std::vector<bpf_insn> hook_stub(int first_output, u32 index, int program)
{
    // A call takes its arguments in r1 to r5, and keeps r6. r10 points above the stack.
    constexpr u8 r0 = 0, r1 = 1, r2 = 2, r3 = 3, context = 6, stack = 10;
    constexpr int16_t key = -4, to_return = 6;
    constexpr u8 copy = BPF_ALU64 | BPF_MOV | BPF_X, set = BPF_ALU64 | BPF_MOV | BPF_K;
    constexpr u8 store = BPF_ST | BPF_MEM | BPF_W, call = BPF_JMP | BPF_CALL;
    constexpr u8 load_map = BPF_LD | BPF_IMM | BPF_DW; // it takes the room of two instructions
    return {
        {copy, context, r1, 0, 0},
        {store, stack, 0, key, 0},
        {load_map, r1, BPF_PSEUDO_MAP_FD, 0, first_output},
        {},
        {copy, r2, stack, 0, 0},
        {BPF_ALU64 | BPF_ADD, r2, 0, 0, key},
        {call, 0, 0, 0, BPF_FUNC_map_lookup_elem},
        {BPF_JMP | BPF_JEQ, r0, 0, to_return, 0},

        {store, r0, 0, 0, static_cast<i32>(index)},
        {copy, r1, context, 0, 0},
        {load_map, r2, BPF_PSEUDO_MAP_FD, 0, program},
        {},
        {set, r3, 0, 0, 0},
        {call, 0, 0, 0, BPF_FUNC_tail_call},

        {set, r0, 0, 0, 1},
        {BPF_JMP | BPF_EXIT, 0, 0, 0, 0},
    };
}

} // namespace

std::unique_ptr<sample_hook> sample_hook::make(u32 events, i32 highest_cpu)
{
    auto hook = std::make_unique<sample_hook>();
    hook->cpus_ = static_cast<u32>(highest_cpu) + 1;
    hook->program_ = make_bpf_array(BPF_MAP_TYPE_PROG_ARRAY, 1);
    hook->outputs_ = make_bpf_array(BPF_MAP_TYPE_PERF_EVENT_ARRAY, events * hook->cpus_);
    hook->first_output_ = make_bpf_array(BPF_MAP_TYPE_PERCPU_ARRAY, 1);
    // Some kernels let a plain user make maps, though not load such a program.
    const bool works = hook->program_ && hook->outputs_ && hook->first_output_ && hook->stub_for(0);
    return works ? std::move(hook) : nullptr;
}

bool sample_hook::suits(const encoded_event& sampled)
{
    const bool has_stacks = sampled.role == stream_role::samples || sampled.role == stream_role::wait_stacks;
    return has_stacks && !sampled.is_probe() && !sampled.is_tracepoint();
}

const unique_fd& sample_hook::stub_for(u32 event)
{
    unique_fd& stub = stubs_[event];
    if (!stub)
        stub = load_bpf_program(BPF_PROG_TYPE_PERF_EVENT,
                                hook_stub(first_output_.get(), event * cpus_, program_.get()));
    return stub;
}

bool sample_hook::attach_to(event_stream& stream, perf_kernel& kernel)
{
    if (stream.hook_output)
        return true;
    const unique_fd& stub = stub_for(stream.event);
    unique_fd output =
        kernel.open(hook_output_attr(stream.records().layout()), {event_target::every_task, stream.cpu});
    if (!stub || !output || !kernel.share_ring(output.get(), stream.descriptors.front().get()))
        return false;
    if (!set_bpf_array_entry(outputs_, stream.event * cpus_ + static_cast<u32>(stream.cpu), output.get()))
        return false;
    stream.hook_output = std::move(output);
    for (const unique_fd& descriptor : stream.descriptors)
        attach_to(descriptor.get(), stream);
    if (stream.with_short_copies)
        attach_to(stream.with_short_copies.get(), stream);
    return true;
}

bool sample_hook::attach_to(int descriptor, const event_stream& stream)
{
    return ioctl(descriptor, PERF_EVENT_IOC_SET_BPF, stub_for(stream.event).get()) == 0;
}

/// After the shared fields, a sample has its period or the length of its call chain, whose top bit is never
/// set. In that word, the program's record has its size and then the mark.
bool sample_hook::has_written(const record& r, const record_layout& layout)
{
    if (r.type != PERF_RECORD_SAMPLE)
        return false;
    const u64 mark_offset = bytes_for_mask(layout.sample_type & shared_sample_fields) + sizeof(u32);
    return native_reader(r.body).skip(mark_offset).get<u32>() == SAMPLE_HOOK_MARK;
}

sample_record sample_hook::parse(const record& r, const record_layout& layout)
{
    return parse_sample(r, layout_of_hook_output(layout));
}

bool sample_hook::set_program(int program)
{
    return set_bpf_array_entry(program_, 0, program);
}

} // namespace op
