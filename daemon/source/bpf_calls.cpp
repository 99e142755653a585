#include "daemon/source/bpf_calls.h"

#include <sys/syscall.h>
#include <unistd.h>

namespace op {
namespace {

int call_bpf(bpf_cmd command, bpf_attr& attr)
{
    return static_cast<int>(syscall(SYS_bpf, command, &attr, sizeof attr));
}

u64 address_for_bpf(const void* pointer)
{
    return reinterpret_cast<uintptr_t>(pointer);
}

} // namespace

std::optional<std::vector<u32>> list_bpf_programs_and_links()
{
    // BPF_PROG_GET_NEXT_ID and BPF_LINK_GET_NEXT_ID, and the start of their bpf_attr, which old headers lack.
    constexpr int next_program = 11, next_link = 31;
    struct id_request {
        u32 after, found;
    };
    std::vector<u32> ids;
    for (const int command : {next_program, next_link}) {
        for (id_request request{}; syscall(SYS_bpf, command, &request, sizeof request) == 0;
             request.after = request.found)
            ids.push_back(request.found);
        const bool kernel_has_none = errno == ENOSYS || (command == next_link && errno == EINVAL);
        if (errno != ENOENT && !kernel_has_none)
            return std::nullopt;
        if (command == next_program)
            ids.push_back(0);
    }
    return ids;
}

unique_fd make_bpf_array(bpf_map_type type, u32 entries)
{
    bpf_attr attr{};
    attr.map_type = type;
    attr.key_size = sizeof(u32);
    attr.value_size = sizeof(int);
    attr.max_entries = entries;
    return unique_fd(call_bpf(BPF_MAP_CREATE, attr));
}

bool set_bpf_array_entry(const unique_fd& array, u32 index, int value)
{
    bpf_attr attr{};
    attr.map_fd = static_cast<u32>(array.get());
    attr.key = address_for_bpf(&index);
    attr.value = address_for_bpf(&value);
    return call_bpf(BPF_MAP_UPDATE_ELEM, attr) == 0;
}

unique_fd load_bpf_program(bpf_prog_type type, std::span<const bpf_insn> code)
{
    bpf_attr attr{};
    attr.prog_type = type;
    attr.insns = address_for_bpf(code.data());
    attr.insn_cnt = static_cast<u32>(code.size());
    attr.license = address_for_bpf("GPL");
    return unique_fd(call_bpf(BPF_PROG_LOAD, attr));
}

unique_fd attach_to_raw_tracepoint(const unique_fd& program, const char* tracepoint)
{
    bpf_attr attr{};
    attr.raw_tracepoint.name = address_for_bpf(tracepoint);
    attr.raw_tracepoint.prog_fd = static_cast<u32>(program.get());
    return unique_fd(call_bpf(BPF_RAW_TRACEPOINT_OPEN, attr));
}

} // namespace op
