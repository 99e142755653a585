// How a kernel_space learns where the kernel proper lies, and what its functions are called.
#include "daemon/track/kernel_space.h"
#include "libutil++/base/hash.h"

namespace op {
namespace {

image_pointer nameless_kernel_image(std::string name, std::string problem)
{
    image described{image_kind::kernel, std::move(name)};
    described.problem = std::move(problem);
    return std::make_shared<live_image>(std::move(described));
}

image describe_running_kernel(const system_view& system, const settings& chosen)
{
    image described{image_kind::kernel, chosen.has_vmlinux() ? chosen.vmlinux : kallsyms_image_name};
    described.content.build_id = kernel_build_id(system);
    // /proc/version has the number and date of the build. Sessions store the hash, so its form must stay.
    if (described.content.build_id.empty())
        described.instance = hash_bytes(system.text("/proc/version")) >> 1;
    return described;
}

const char* why_kallsyms_is_useless(bool exists)
{
    if (exists)
        return "/proc/kallsyms shows only zeros; record as root, with kernel.kptr_restrict at 0 or 1";
    return "there is no /proc/kallsyms; build the kernel with CONFIG_KALLSYMS, or give --vmlinux and "
           "--kernel-range";
}

/// The symbol from which the kernel's offsets count, so that they hold wherever KASLR puts the kernel.
/// Empty if kallsyms has none that will do.
std::string choose_kernel_anchor(const kallsyms& all)
{
    for (const char* name : {"_stext", "_text"})
        if (all.landmark(name) != 0)
            return name;
    return "";
}

kernel_namer names_from_anchor(std::shared_ptr<const kallsyms_table> table, u64 anchor)
{
    return [table = std::move(table), anchor](file_offset offset) {
        // Some code lies below the anchor. Its offsets wrap around, and so do these sums.
        std::optional<symbol> function = table->find(anchor + offset.value);
        if (function)
            function->start.value -= anchor;
        return function;
    };
}

} // namespace

kernel_space::kernel_space(std::string image_name, std::string problem)
    : kernel_{nameless_kernel_image(std::move(image_name), std::move(problem))},
      other_code_(unknown_image(
          "(other kernel code)",
          "it lies outside the kernel's text and all modules, as trampolines, firmware and hypervisors do")),
      unplaced_code_(
          unknown_image("(unknown kernel function)",
                        "a sleeping thread's stack in /proc gives only its name, which does not identify it"))
{
}

kernel_space::kernel_space(const system_view& system, const settings& chosen,
                           const std::optional<std::vector<u32>>& bpf_ids)
    : kernel_space(no_vmlinux_image_name,
                   "kernel symbols are turned off; run opcontrol --use-kallsyms=y, or give --vmlinux")
{
    if (!chosen.resolves_kernel())
        return;
    modules_.emplace(system); // it must list the modules before kallsyms is read
    const unique_fd file = open_regular(system.path("/proc/kallsyms"));
    kallsyms all = file ? load_running_kallsyms(file.get(), kallsyms_cache(system, bpf_ids)) : kallsyms();
    image described = describe_running_kernel(system, chosen);
    if (!all.hidden) {
        use_running_kallsyms(std::move(described), all, chosen.use_kallsyms != yes_no::no);
        return;
    }
    modules_.reset();
    if (chosen.has_vmlinux() && chosen.kernel_start() != 0)
        use_kernel_range(std::move(described), chosen);
    else
        kernel_.image = nameless_kernel_image(described.name, why_kallsyms_is_useless(bool(file)));
}

kallsyms kernel_space::load_running_kallsyms(int fd, const kallsyms_cache& cache)
{
    if (std::optional<kallsyms> cached = cache.load())
        return std::move(*cached);
    kallsyms all = modules_->read_all_kallsyms(fd);
    cache.store(all);
    return all;
}

void kernel_space::use_running_kallsyms(image described, kallsyms& all, bool with_names)
{
    if (const auto bpf = all.tagged.find("bpf"); bpf != all.tagged.end())
        early_bpf_ = early_bpf_programs(std::move(bpf->second));
    set_kernel(std::move(described), all, 0, with_names);
    if (modules_)
        modules_->adopt_symbols(all, symbols_);
}

/// --kernel-range gives "START,END" of the section .text, in hex.
void kernel_space::use_kernel_range(image described, const settings& chosen)
{
    const std::string end = chosen.kernel_range.substr(chosen.kernel_range.find(',') + 1);
    kernel_text_ = {chosen.kernel_start(), parse_number(end, 16).value_or(0)};
    described.section = ".text";
    set_bare_kernel(std::move(described), kernel_text_.start);
}

void kernel_space::set_bare_kernel(image described, u64 base)
{
    kernel_ = {std::make_shared<live_image>(std::move(described)), base};
    has_offsets_ = true;
}

void kernel_space::set_kernel(image described, kallsyms& all, u64 shift, bool with_names)
{
    described.section = choose_kernel_anchor(all);
    const u64 anchor = described.section.empty() ? all.kernel.lowest() : all.landmark(described.section);

    const u64 head = all.landmark("_text"); // the boot code, which may lie before _stext
    const u64 lowest = head != 0 ? std::min(anchor, head) : anchor;
    kernel_text_ = {lowest + shift, all.kernel.highest() + shift};
    const auto range_called = [&](const std::string& name) {
        const u64 start = all.landmark(name + "_start");
        const u64 end = all.landmark(name + "_end");
        return start != 0 && end != 0 ? text_range{start + shift, end + shift} : text_range();
    };
    idle_text_ = range_called("__cpuidle_text");
    entry_text_ = range_called("__entry_text");

    shift_ = shift;
    names_.reset();
    symbols_ = std::make_shared<kallsyms_table>(std::move(all.kernel));
    kernel_namer names = with_names ? names_from_anchor(symbols_, anchor) : nullptr;
    kernel_ = {std::make_shared<live_image>(std::move(described), std::move(names)), anchor + shift};
    has_offsets_ = true;
}

} // namespace op
