// Stands in for source/bpf_calls.cpp and interpreter/script_stacks.cpp. The collector then acts as it does on
// a kernel that has no eBPF.
#include "daemon/interpreter/script_stacks.h"
#include "daemon/source/bpf_calls.h"

namespace op {
namespace {

unique_fd refuse_bpf_call()
{
    errno = ENOSYS;
    return {};
}

} // namespace

std::optional<std::vector<u32>> list_bpf_programs_and_links()
{
    return std::nullopt;
}

unique_fd make_bpf_array(bpf_map_type /*type*/, u32 /*entries*/)
{
    return refuse_bpf_call();
}

bool set_bpf_array_entry(const unique_fd& /*array*/, u32 /*index*/, int /*value*/)
{
    return bool(refuse_bpf_call());
}

unique_fd load_bpf_program(bpf_prog_type /*type*/, std::span<const bpf_insn> /*code*/)
{
    return refuse_bpf_call();
}

unique_fd attach_to_raw_tracepoint(const unique_fd& /*program*/, const char* /*tracepoint*/)
{
    return refuse_bpf_call();
}

void script_stacks::receive(const sample_record& /*output*/, u32 /*event*/) {}

/// Only counts the samples that lack a script's frames, so that reports can say why.
u32 script_stacks::add_frames(const sampled_stack& native, counters& trouble)
{
    const running_interpreter* interpreter = watcher_.interpreter_of(native.owner, native.frames);
    const auto is_in_loop = [&](const code_place& frame) { return interpreter->is_in_loop(frame); };
    if (interpreter && std::ranges::any_of(native.frames, is_in_loop))
        ++trouble[counter::scripts_without_program];
    return 0;
}

} // namespace op
