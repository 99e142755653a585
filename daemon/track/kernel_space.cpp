#include "daemon/track/kernel_space.h"

#include "libutil++/base/error.h"
#include "libutil++/base/hash.h"

namespace op {
namespace {

bool is_idle_function(std::string_view name)
{
    for (const std::string_view part :
         {"safe_halt", "cpu_idle", "default_idle", "cpuidle", "mwait_idle", "poll_idle", "intel_idle",
          "acpi_idle", "do_idle", "acpi_processor_ffh", "tick_nohz_idle", "cpu_startup_entry",
          "hypercall_sched_op"})
        if (name.find(part) != std::string_view::npos)
            return true;
    return false;
}

} // namespace

kernel_space::kernel_space(std::string image_name, std::string problem)
    : kernel_{unknown_image(std::move(image_name), std::move(problem))},
      elsewhere_(unknown_image(
          "(other kernel code)",
          "it lies outside the kernel's text and all modules, as trampolines, firmware and hypervisors do"))
{
    kernel_.image->described.kind = image_kind::kernel;
}

kernel_space::kernel_space(const system_view& system, const settings& s)
    : kernel_space(no_vmlinux_image_name,
                   "kernel symbols are turned off; run opcontrol --use-kallsyms=y, or give --vmlinux")
{
    if (!s.resolves_kernel())
        return;
    modules_.emplace(system);
    const unique_fd file = open_regular(system.path("/proc/kallsyms"));
    kallsyms all = file ? read_kallsyms(file.get(), "/proc/kallsyms") : kallsyms();
    image described{
        image_kind::kernel, s.has_vmlinux() ? s.vmlinux : kallsyms_image_name, "", {kernel_build_id(system)}};
    described.instance =
        described.content.build_id.empty() ? hash_bytes(system.text("/proc/version")) >> 1 : 0;
    if (!all.hidden) {
        modules_->adopt(all);
        if (const auto bpf = all.tagged.find("bpf"); bpf != all.tagged.end())
            early_bpf_ = std::make_shared<kallsyms_table>(std::move(bpf->second));
        set_kernel(described, all, 0, s.use_kallsyms != yes_no::no);
        modules_->name_stubs_by(symbols_);
        return;
    }
    modules_.reset();
    if (s.has_vmlinux() && s.kernel_start() != 0) {
        described.section = ".text";
        set_bare_kernel(described, low_ = s.kernel_start());
        high_ = parse_number(s.kernel_range.substr(s.kernel_range.find(',') + 1), 16).value_or(0);
        return;
    }
    kernel_.image->described.name = described.name;
    kernel_.image->described.problem =
        file ? "/proc/kallsyms shows only zeros; record as root, with kernel.kptr_restrict at 0 or 1"
             : "there is no /proc/kallsyms; build the kernel with CONFIG_KALLSYMS, or give --vmlinux and "
               "--kernel-range";
}

void kernel_space::set_bare_kernel(image described, u64 base)
{
    kernel_ = {std::make_shared<live_image>(std::move(described)), base};
    has_offsets_ = true;
}

void kernel_space::set_kernel(image described, kallsyms& all, u64 shift, bool with_names)
{
    described.section = all.landmark("_stext") != 0 ? "_stext" : all.landmark("_text") != 0 ? "_text" : "";
    const u64 anchor = described.section.empty() ? all.kernel.lowest() : all.landmark(described.section);
    set_bare_kernel(std::move(described), anchor + shift);
    low_ = std::min(anchor, all.landmark("_text") != 0 ? all.landmark("_text") : anchor) + shift;
    high_ = all.kernel.highest() + shift;
    shift_ = shift;
    const auto text_called = [&](const std::string& name) {
        const u64 start = all.landmark(name + "_start"), end = all.landmark(name + "_end");
        return start != 0 && end != 0 ? text_range{start + shift, end + shift} : text_range();
    };
    idle_code_ = text_called("__cpuidle_text");
    entry_code_ = text_called("__entry_text");
    symbols_ = std::make_shared<kallsyms_table>(std::move(all.kernel));
    if (!with_names)
        return;
    kernel_.image->name_at = [table = symbols_, anchor](file_offset offset) {
        auto found = table->find(anchor + offset.value);
        if (found)
            found->start.value -= anchor;
        return found;
    };
}

void kernel_space::on_ksymbol(u64 address, u64 size, std::string_view name, bool is_removal)
{
    if (kernel_.image->described.name == no_vmlinux_image_name)
        return;
    if (is_removal) { // what was there at the start must not be found again either
        regions_.erase(address, address + size);
        if (early_bpf_ && address - early_bpf_->lowest() <= early_bpf_->highest() - early_bpf_->lowest())
            regions_.assign(address, address + size, {});
        return;
    }
    auto program = std::make_shared<live_image>(
        image{image_kind::bpf, name.starts_with("bpf_") ? "[bpf]" : "[trampolines]", std::string(name)});
    program->name_at = [function = symbol{{}, size, std::string(name)}](file_offset) { return function; };
    regions_.assign(address, address + size, {std::move(program), address});
}

void kernel_space::begin_pass()
{
    if (modules_)
        modules_->begin_pass();
}

code_place kernel_space::locate(runtime_address address)
{
    const code_place in_kernel{kernel_.image.get(),
                               file_offset(has_offsets_ ? address.value - kernel_.base : 0)};
    if (address.value >= low_ && address.value < high_)
        return in_kernel;
    const auto* region = regions_.find(address.value);
    if (region && region->value.image)
        return {region->value.image.get(), file_offset(address.value - region->value.base)};
    if (const code_place in_module = modules_ ? modules_->locate(address) : code_place(); in_module.image)
        return in_module;
    if (const code_place in_program = early_bpf_ && !region ? locate_early_bpf(address) : code_place();
        in_program.image)
        return in_program;
    return high_ == 0 ? in_kernel : code_place{elsewhere_.get(), {}};
}

/// kallsyms gives no size for a program that is older than the collector: it reaches to the next, within
/// reason. Its region grows with the addresses that are seen.
code_place kernel_space::locate_early_bpf(runtime_address address)
{
    constexpr u64 likely_largest_program = 16 << 10;
    const auto function =
        early_bpf_->find(address.value, address.value - likely_largest_program, address.value + 1);
    if (!function)
        return {};
    const u64 start = function->start.value;
    image_pointer& program = early_programs_[start];
    if (!program) {
        program = std::make_shared<live_image>(image{image_kind::bpf, "[bpf]", function->name});
        program->name_at = [whole = symbol{{}, likely_largest_program + 1, function->name}](file_offset) {
            return whole;
        };
    }
    bool ends_before_address = false; // a program that came or went since lies between
    regions_.overlapping(start, address.value, [&](const auto& other) {
        ends_before_address = ends_before_address || other.value.image != program;
    });
    if (ends_before_address)
        return {};
    regions_.assign(start, address.value + 1, {program, start});
    return {program.get(), file_offset(address.value - start)};
}

std::optional<symbol> kernel_space::function_at(runtime_address address)
{
    std::optional<symbol> function;
    u64 base = shift_;
    if (symbols_ && address.value >= low_ && address.value < high_) {
        function = symbols_->find(address.value - shift_);
    } else if (const code_place place = locate(address); place.image->name_at) {
        function = place.image->name_at(place.offset);
        base = address.value - place.offset.value;
    }
    if (function)
        function->start.value += base;
    return function;
}

bool kernel_space::is_idle(runtime_address address)
{
    if (!symbols_ || idle_code_.contains(address))
        return true;
    if (const auto* known = idle_verdicts_.find(address.value))
        return known->value;
    const auto function =
        address.value >= low_ && address.value < high_ ? function_at(address) : std::nullopt;
    if (function)
        idle_verdicts_.assign(function->start.value, function->start.value + function->size,
                              is_idle_function(function->name));
    return function && is_idle_function(function->name);
}

} // namespace op
