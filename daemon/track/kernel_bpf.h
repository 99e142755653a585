#pragma once

#include "daemon/track/kernel_region.h"

#include <map>

/// Code that the kernel generates: BPF programs and trampolines. Each is an image with one function.
namespace op {

/// For code that a PERF_RECORD_KSYMBOL announces.
image_pointer image_of_ksymbol(std::string_view name, u64 size);

/// The BPF programs that were loaded before the collector started. No record announces them, and kallsyms
/// gives no sizes, so each is taken to reach to the next, within reason.
class early_bpf_programs {
public:
    early_bpf_programs() = default;
    explicit early_bpf_programs(kallsyms_table symbols) : symbols_(std::move(symbols)) {}

    /// Whether the address lies between the starts of the first and the last program.
    bool spans(u64 address) const;
    /// No image if the address is in none of them. Otherwise the program's region in `regions` is extended to
    /// the address, so that it grows with the addresses that are seen.
    code_place locate(runtime_address address, range_map<kernel_region>& regions);

private:
    std::optional<kallsyms_table> symbols_;
    /// By their starts. A stack points at its images, so one that was handed out is never replaced.
    std::map<u64, image_pointer> images_;
};

} // namespace op
