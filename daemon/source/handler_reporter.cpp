#include "daemon/source/handler_reporter.h"

#include "daemon/events/encoding.h"
#include "daemon/source/bpf_calls.h"

#include <sys/ioctl.h>

namespace op {
namespace {

/// Where a program finds the function: its context holds a pointer to a structure, which holds the function.
struct function_source {
    handler_report::subject about;
    u8 pointer_offset, pointer_size; ///< in the context
    u8 function_offset, function_size;
};

/// In C:
///     handler_report report = {0, about, 0};
///     bpf_probe_read(&report.function, function_size, context->pointer + function_offset);
///     bpf_perf_event_output(context, outputs, BPF_F_CURRENT_CPU, &report, sizeof report);
///     return 0;
std::vector<bpf_insn> reporting_program(const function_source& source, int outputs)
{
    // A call takes its arguments in r1 to r5, and keeps r6. r10 points above the stack.
    constexpr u8 r0 = 0, r1 = 1, r2 = 2, r3 = 3, r4 = 4, r5 = 5, context = 6, stack = 10;
    constexpr int16_t report = -int16_t{sizeof(handler_report)};
    constexpr int16_t about = report + int16_t{offsetof(handler_report, about)};
    constexpr int16_t function = report + int16_t{offsetof(handler_report, function)};
    constexpr u8 copy = BPF_ALU64 | BPF_MOV | BPF_X, set = BPF_ALU64 | BPF_MOV | BPF_K;
    constexpr u8 add = BPF_ALU64 | BPF_ADD, call = BPF_JMP | BPF_CALL;
    const u8 load_pointer = BPF_LDX | BPF_MEM | (source.pointer_size == sizeof(u64) ? BPF_DW : BPF_W);
    return {
        {copy, context, r1, 0, 0},
        {BPF_ST | BPF_MEM | BPF_W, stack, 0, report, 0},
        {BPF_ST | BPF_MEM | BPF_W, stack, 0, about, static_cast<i32>(source.about)},
        {BPF_ST | BPF_MEM | BPF_DW, stack, 0, function, 0},

        {copy, r1, stack, 0, 0},
        {add, r1, 0, 0, function},
        {set, r2, 0, 0, source.function_size},
        {load_pointer, r3, context, source.pointer_offset, 0},
        {add, r3, 0, 0, source.function_offset},
        {call, 0, 0, 0, BPF_FUNC_probe_read},

        {copy, r1, context, 0, 0},
        {BPF_LD | BPF_IMM | BPF_DW, r2, BPF_PSEUDO_MAP_FD, 0, outputs},
        {}, // the second half of that instruction
        {BPF_ALU | BPF_MOV | BPF_K, r3, 0, 0, static_cast<i32>(BPF_F_CURRENT_CPU)},
        {copy, r4, stack, 0, 0},
        {add, r4, 0, 0, report},
        {set, r5, 0, 0, sizeof(handler_report)},
        {call, 0, 0, 0, BPF_FUNC_perf_event_output},

        {set, r0, 0, 0, 0},
        {BPF_JMP | BPF_EXIT, 0, 0, 0, 0},
    };
}

unique_fd load_reporting_program(bpf_prog_type type, const function_source& source, const unique_fd& outputs)
{
    return load_bpf_program(type, reporting_program(source, outputs.get()));
}

} // namespace

handler_reporter::handler_reporter(const pmu_map& pmus, const architecture& kernel_cpu, bool with_tasklets)
    : outputs_(make_bpf_array(BPF_MAP_TYPE_PERF_EVENT_ARRAY, present_cpus(pmus.system()).back() + 1))
{
    // The tracepoint's second argument is the struct irqaction, whose first member is the handler.
    const function_source handler{handler_report::subject::device_handler, sizeof(u64), sizeof(u64), 0,
                                  kernel_cpu.word_size};
    const unique_fd program = load_reporting_program(BPF_PROG_TYPE_RAW_TRACEPOINT, handler, outputs_);
    device_attachment_ = attach_to_raw_tracepoint(program, "irq_handler_entry");
    if (works() && with_tasklets)
        probe_tasklets(pmus, kernel_cpu);
}

/// From Linux 5.13 on, tasklet_clear_sched(tasklet) is the last call before a tasklet's function.
void handler_reporter::probe_tasklets(const pmu_map& pmus, const architecture& kernel_cpu)
{
    if (!pmus.pmu_named("kprobe") || !kernel_cpu.first_argument_in_pt_regs)
        return;
    // In a struct tasklet_struct, two words and then a 32-bit count and a flag precede the function.
    const u8 word = kernel_cpu.word_size;
    const function_source tasklet{handler_report::subject::tasklet, *kernel_cpu.first_argument_in_pt_regs,
                                  word, static_cast<u8>(2 * word + sizeof(u64)), word};
    const unique_fd program = load_reporting_program(BPF_PROG_TYPE_KPROBE, tasklet, outputs_);
    const encoded_event probed = encode_probe({.kernel_function = "tasklet_clear_sched"}, pmus);
    // The program belongs to the kprobe, so it runs on all CPUs, whichever the event is opened on.
    const event_target some_cpu{event_target::every_task, online_cpus(pmus.system()).front()};
    unique_fd event = pmus.system().perf().open(probed.attr(), some_cpu);
    if (ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program.get()) == 0)
        tasklet_probe_ = std::move(event);
}

void handler_reporter::send_to(i32 cpu, int output_event) const
{
    set_bpf_array_entry(outputs_, cpu, output_event); // on failure, that CPU's handlers go unnamed
}

} // namespace op
