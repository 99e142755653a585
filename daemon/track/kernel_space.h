#pragma once

#include "daemon/track/kallsyms_cache.h"
#include "daemon/track/kernel_bpf.h"
#include "daemon/track/kernel_build_ids.h"
#include "daemon/track/module_tracker.h"
#include "libop/config/settings.h"

namespace op {

/// Places kernel addresses in images: the kernel proper, its modules, and BPF programs. Only the thread that
/// drains the perf rings uses it.
class kernel_space {
public:
    /// Until a kernel is set, all its addresses fall in one image without names. `problem` tells the user
    /// why.
    kernel_space(std::string image_name, std::string problem);
    /// For the running kernel: reads /proc/kallsyms, and follows modules as they come and go.
    kernel_space(const system_view& system, const settings& chosen,
                 const std::optional<std::vector<u32>>& bpf_ids = std::nullopt);

    /// Takes the kernel's own symbols out of `all`. They may be from another boot, in which KASLR put the
    /// kernel lower by `shift`. Without `with_names` they serve only to find its bounds and special code.
    void set_kernel(image described, kallsyms& all, u64 shift, bool with_names = true);
    /// For a kernel without symbols: its offsets count from the address `base`.
    void set_bare_kernel(image described, u64 base);
    /// For a module of a recording.
    void add_region(u64 start, u64 end, kernel_region region)
    {
        regions_.assign(start, end, std::move(region));
    }
    /// Takes a PERF_RECORD_KSYMBOL, which says that a BPF program or a trampoline has come or gone.
    void on_ksymbol(u64 address, u64 size, std::string_view name, bool is_removal);

    /// Call before each pass over the perf rings.
    void begin_pass();
    /// So that the next begin_pass() has the names of all modules that were sampled.
    void wait_for_module_symbols();
    /// Always gives an image. It lives at least until the next begin_pass() or on_ksymbol().
    code_place locate(runtime_address address);
    /// The function's start is a run-time address.
    std::optional<symbol> function_at(runtime_address address);
    /// The start of the kernel proper's function of that name; nothing if there is none, or more than one.
    /// It reads all symbols, which takes milliseconds.
    std::optional<runtime_address> address_of(std::string_view function) const;
    /// The same for a function as /proc/TASK/stack names it, where `module` is empty for the kernel proper.
    /// The size chooses among functions of one name. The first call builds an index, and later ones are fast.
    std::optional<runtime_address> address_of(std::string_view function, u64 size, std::string_view module);
    /// Stands for kernel code whose address is not known.
    code_place unplaced() const;

    /// Entry code is where system calls, interrupts and new threads begin.
    bool is_entry_code(runtime_address address) const { return entry_text_.contains(address); }
    bool knows_entry_code() const { return entry_text_.end != 0; }
    /// For a sample of the idle task: whether it is waiting there, rather than serving an interrupt.
    /// Without symbols it is taken to be waiting.
    bool is_idle(runtime_address address);

private:
    /// Run-time addresses. Both are 0 if the range is not known.
    struct text_range {
        u64 start = 0, end = 0;

        bool contains(runtime_address address) const { return address.value >= start && address.value < end; }
    };
    kallsyms load_running_kallsyms(int fd, const kallsyms_cache& cache);
    void use_running_kallsyms(image described, kallsyms& all, bool with_names);
    void use_kernel_range(image described, const settings& chosen);
    bool are_symbols_turned_off() const { return kernel_.image->described.name == no_vmlinux_image_name; }
    code_place place_in_kernel_proper(runtime_address address) const;

    kernel_region kernel_;     ///< the kernel proper
    bool has_offsets_ = false; ///< false while its base is not known, so that all samples get the offset 0
    text_range kernel_text_;   ///< if this is not known, the kernel proper is wherever nothing else is
    text_range idle_text_, entry_text_;
    std::shared_ptr<const kallsyms_table> symbols_;
    std::optional<kallsyms_names> names_; ///< made when it is first needed
    u64 shift_ = 0;                       ///< run-time addresses minus those in `symbols_`
    range_map<bool> idle_functions_;      ///< the answers of is_idle()

    /// BPF programs, trampolines, and a recording's modules. A region has no image where an early BPF program
    /// was unloaded.
    range_map<kernel_region> regions_;
    early_bpf_programs early_bpf_;
    std::optional<module_tracker> modules_; ///< only for the running kernel, and if it shows its addresses
    image_pointer other_code_;              ///< for addresses that are in none of these
    image_pointer unplaced_code_;
};

} // namespace op
