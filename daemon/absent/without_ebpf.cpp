// Stands in for source/bpf_calls.cpp. The collector then acts as it does on a kernel that has no eBPF.
#include "daemon/source/bpf_calls.h"

namespace op {
namespace {

unique_fd refuse_bpf_call()
{
    errno = ENOSYS;
    return {};
}

} // namespace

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

} // namespace op
