#pragma once

#include "libutil++/os/file.h"

#include <span>

#include <linux/bpf.h>

/// The bpf system call, for programs of a few instructions, which need neither a compiler nor libbpf. A
/// descriptor is empty, and errno is set, if the kernel refuses.
namespace op {

/// Its keys are 32-bit indexes, and its values have 32 bits too.
unique_fd make_bpf_array(bpf_map_type type, u32 entries);
bool set_bpf_array_entry(const unique_fd& array, u32 index, int value);
unique_fd load_bpf_program(bpf_prog_type type, std::span<const bpf_insn> code);
/// The program stays attached as long as the result is open.
unique_fd attach_to_raw_tracepoint(const unique_fd& program, const char* tracepoint);

/// The ids of all loaded programs, a 0, and those of the links that attach programs. The kernel gives each
/// new one a new id. Nothing without CAP_SYS_ADMIN.
std::optional<std::vector<u32>> list_bpf_programs_and_links();

} // namespace op
