#include "daemon/track/kernel_space.h"

#include <algorithm>

namespace op {
namespace {

/// For the parts of the idle loop that lie outside the section .cpuidle.text, and kernels that lack it.
bool is_idle_function(std::string_view name)
{
    constexpr std::string_view parts_of_names[] = {
        "safe_halt",      "cpu_idle",          "default_idle",      "cpuidle", "mwait_idle",
        "poll_idle",      "intel_idle",        "acpi_idle",         "do_idle", "acpi_processor_ffh",
        "tick_nohz_idle", "cpu_startup_entry", "hypercall_sched_op"};
    return std::ranges::any_of(parts_of_names,
                               [&](std::string_view part) { return name.find(part) != name.npos; });
}

} // namespace

void kernel_space::on_ksymbol(u64 address, u64 size, std::string_view name, bool is_removal)
{
    if (are_symbols_turned_off())
        return;
    const u64 end = address + size;
    if (!is_removal)
        regions_.assign(address, end, {image_of_ksymbol(name, size), address});
    else if (early_bpf_.spans(address)) // a region without an image keeps it from being found there again
        regions_.assign(address, end, {});
    else
        regions_.erase(address, end);
}

void kernel_space::begin_pass()
{
    if (modules_)
        modules_->begin_pass();
}

void kernel_space::wait_for_module_symbols()
{
    if (modules_)
        modules_->wait_for_symbols();
}

code_place kernel_space::place_in_kernel_proper(runtime_address address) const
{
    return has_offsets_ ? kernel_.place_of(address) : code_place{kernel_.image.get(), {}};
}

code_place kernel_space::locate(runtime_address address)
{
    if (kernel_text_.contains(address))
        return place_in_kernel_proper(address);

    const auto* region = regions_.find(address.value);
    if (region && region->value.image)
        return region->value.place_of(address);

    const code_place in_module = modules_ ? modules_->locate(address) : code_place();
    if (in_module.image)
        return in_module;

    const bool program_was_unloaded = region != nullptr;
    const code_place in_program = program_was_unloaded ? code_place() : early_bpf_.locate(address, regions_);
    if (in_program.image)
        return in_program;

    const bool knows_kernel_text = kernel_text_.end != 0;
    return knows_kernel_text ? code_place{other_code_.get(), {}} : place_in_kernel_proper(address);
}

std::optional<symbol> kernel_space::function_at(runtime_address address)
{
    const auto moved_up = [](std::optional<symbol> function, u64 distance) {
        if (function)
            function->start.value += distance;
        return function;
    };
    if (symbols_ && kernel_text_.contains(address))
        return moved_up(symbols_->find(address.value - shift_), shift_);
    const code_place place = locate(address);
    if (!place.image->name_at)
        return std::nullopt;
    const u64 image_base = address.value - place.where.as_offset().value;
    return moved_up(place.image->name_at(place.where.as_offset()), image_base);
}

std::optional<runtime_address> kernel_space::address_of(std::string_view function) const
{
    const std::vector<u64> starts = symbols_ ? symbols_->starts_of(function) : std::vector<u64>();
    if (starts.size() != 1)
        return std::nullopt;
    return runtime_address(starts.front() + shift_);
}

std::optional<runtime_address> kernel_space::address_of(std::string_view function, u64 size,
                                                        std::string_view module)
{
    if (!module.empty())
        return modules_ ? modules_->address_of(function, size, module) : std::nullopt;
    if (!symbols_)
        return std::nullopt;
    if (!names_)
        names_.emplace(symbols_);
    const std::optional<u64> start = names_->start_of(function, size);
    return start ? std::optional(runtime_address(*start + shift_)) : std::nullopt;
}

code_place kernel_space::unplaced() const
{
    // Without offsets, all of the kernel is one place, whose image says why.
    return {has_offsets_ ? unplaced_code_.get() : kernel_.image.get(), {}};
}

bool kernel_space::is_idle(runtime_address address)
{
    if (!symbols_ || idle_text_.contains(address))
        return true;
    if (const auto* known = idle_functions_.find(address.value))
        return known->value;
    if (!kernel_text_.contains(address))
        return false;
    const std::optional<symbol> function = function_at(address);
    if (!function)
        return false;
    const bool is_waiting = is_idle_function(function->name);
    idle_functions_.assign(function->start.value, function->start.value + function->size, is_waiting);
    return is_waiting;
}

} // namespace op
