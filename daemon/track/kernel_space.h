#pragma once

#include "daemon/track/kernel_build_ids.h"
#include "daemon/track/module_tracker.h"
#include "libop/config/settings.h"

namespace op {

/// Places kernel addresses in the kernel proper, in modules and in BPF programs.
class kernel_space {
public:
    /// Everything falls in one image, without names, for this reason.
    explicit kernel_space(std::string image_name, std::string problem);
    /// For the running kernel.
    kernel_space(const system_view& system, const settings& s);

    /// `all` may have been read in another boot, in which the kernel lay lower by `shift`.
    void set_kernel(image described, kallsyms& all, u64 shift, bool with_names = true);
    /// For a kernel without symbols: its offsets count from `base`.
    void set_bare_kernel(image described, u64 base);
    void add_region(u64 start, u64 end, kernel_region region)
    {
        regions_.assign(start, end, std::move(region));
    }
    void on_ksymbol(u64 address, u64 size, std::string_view name, bool is_removal);

    void begin_pass();
    /// The image lives at least until the next begin_pass() or on_ksymbol().
    code_place locate(runtime_address address);
    /// Its start is a run-time address.
    std::optional<symbol> function_at(runtime_address address);
    /// Entry code is where system calls, interrupts and new threads begin.
    bool is_entry_code(runtime_address address) const { return entry_code_.contains(address); }
    bool knows_entry_code() const { return entry_code_.end != 0; }
    /// Whether the idle task is waiting there, rather than serving an interrupt.
    bool is_idle(runtime_address address);

private:
    struct text_range {
        u64 start = 0, end = 0;

        bool contains(runtime_address address) const { return address.value >= start && address.value < end; }
    };
    code_place locate_early_bpf(runtime_address address);

    kernel_region kernel_;
    u64 low_ = 0, high_ = 0; ///< the kernel proper; both 0 if it is wherever nothing else is
    bool has_offsets_ = false;
    range_map<kernel_region> regions_;
    std::optional<module_tracker> modules_;
    std::shared_ptr<const kallsyms_table> symbols_, early_bpf_;
    u64 shift_ = 0; ///< run-time addresses minus those of `symbols_`
    /// By their starts. A stack points at its images, so one that was handed out is never replaced.
    std::map<u64, image_pointer> early_programs_;
    text_range idle_code_, entry_code_;
    range_map<bool> idle_verdicts_;
    image_pointer elsewhere_;
};

} // namespace op
