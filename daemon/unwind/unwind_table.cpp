#include "daemon/unwind/unwind_table.h"

#include "daemon/unwind/arm_prologue.h"
#include "daemon/unwind/arm_walk.h"
#include "daemon/unwind/known_code.h"
#include "libutil++/elf/debug_file.h"

namespace op {
namespace {

std::optional<cpu_type> cpu_of_machine(u16 machine)
{
    switch (machine) {
    case EM_X86_64:
        return cpu_type::x86_64;
    case EM_386:
        return cpu_type::x86;
    case EM_AARCH64:
        return cpu_type::arm64;
    case EM_ARM:
        return cpu_type::arm;
    default:
        return std::nullopt;
    }
}

} // namespace

unwind_table::unwind_table(std::shared_ptr<const unique_fd> file, std::string path)
    : file_(std::move(file)), path_(std::move(path)), elf_(elf_file::read(file_->get())),
      code_([this](link_address address, size_t size) { return read(address, size); })
{
    const auto cpu = elf_ ? cpu_of_machine(elf_->header().e_machine) : std::nullopt;
    if (!elf_ || !cpu)
        return;
    cpu_ = *cpu;
    segments_ = elf_->segments();
    eh_frame_ = dwarf_rules::from_eh_frame(*elf_);
    for (const GElf_Phdr& header : elf_->program_headers())
        if (cpu_ == cpu_type::arm && header.p_type == PT_ARM_EXIDX)
            exidx_ = {link_address(header.p_vaddr), header.p_filesz};
}

std::string unwind_table::read(link_address address, size_t size)
{
    const auto offset = to_file_offset(segments_, address);
    if (!offset)
        return {};
    if (offset->value < window_start_ || offset->value + size > window_start_ + window_.size()) {
        const size_t behind = cpu_ == cpu_type::arm ? 2048 : 64; // ARM code is followed through its branches
        window_start_ = offset->value - std::min<u64>(offset->value, behind);
        window_ = read_at(file_->get(), window_start_, 2 * behind + 1024);
    }
    return window_.substr(std::min(window_.size(), static_cast<size_t>(offset->value - window_start_)), size);
}

bool unwind_table::is_plt(link_address address) const
{
    const elf_section* section = elf_->code_section_at(address);
    return section && section->is_plt();
}

std::optional<unwind_rule> unwind_table::find_in_debug_frame(link_address address, row_extent& row)
{
    if (!debug_frame_) {
        debug_frame_ = dwarf_rules::from_debug_frame(*elf_);
        for (const std::string& path : debug_file_candidates(*elf_, {path_}, {""})) {
            const unique_fd file = *debug_frame_ ? unique_fd() : open_regular(path);
            // A checksum over a large file would hold up the rings for too long.
            const auto debug = file && size_of(file.get()) <= 4 * largest_unwind_table
                                   ? elf_file::read(file.get())
                                   : std::nullopt;
            if (debug && debug->section(".debug_frame") && is_debug_file_of(*elf_, file.get()))
                debug_frame_ = dwarf_rules::from_debug_frame(*debug);
        }
    }
    return debug_frame_->find(address, cpu_, row);
}

unwind_rule unwind_table::derive(link_address address, bool interrupted, row_extent& row)
{
    constexpr u64 longest_start_code = 96;
    const link_address resume = interrupted ? address : address + 1;
    if (auto rule = signal_return_rule(cpu_, resume, code_))
        return *rule;
    if (!interrupted && exits_thread(cpu_, resume, code_))
        return {unwind_rule::kind::outermost};
    std::optional<unwind_rule> rule = eh_frame_.find(address, cpu_, row);
    if (!rule && is_plt(address))
        rule = plt_rule(cpu_, address, code_);
    if (!rule)
        rule = find_in_debug_frame(address, row);
    const u64 entry = elf_->header().e_entry & ~u64{1};
    const bool near_entry = entry != 0 && address.value - entry < longest_start_code;
    if (!rule && cpu_ == cpu_type::arm && !interrupted)
        rule = exidx_.find(address, code_);
    // A program's first instructions have no caller. On ARM they are followed so closely by other functions
    // without tables that only their call, which never returns, is taken for them.
    if (!rule && near_entry &&
        (cpu_ != cpu_type::arm || (!interrupted && address.value - entry < longest_start_code / 2)))
        return {unwind_rule::kind::outermost};
    if (!rule && cpu_ == cpu_type::arm)
        rule = walk_arm_code({code_, exidx_, [this](link_address at) { return is_plt(at); }}, resume,
                             interrupted);
    if (!rule && cpu_ == cpu_type::arm)
        rule = rule_from_arm_prologue(resume, code_);
    return rule.value_or(unwind_rule());
}

const unwind_rule* unwind_table::find(file_offset offset, bool interrupted, bool only_cached)
{
    const bool apart = !interrupted && keeps_calls_apart();
    if (const unwind_rule* known = rules_.find(offset, apart); known || only_cached)
        return known;
    const auto address = to_link_address(segments_, offset);
    row_extent row;
    unwind_rule rule = address ? derive(*address, interrupted, row) : unwind_rule();
    // On ARM, signal return code is known by its instructions, and may lie in a short row that says nothing
    // of it.
    constexpr u64 longest_signal_return = 32;
    const bool holds_for_row =
        !rule.signal_frame && (!keeps_calls_apart() || row.before + row.from_here > longest_signal_return);
    return rules_.add(offset, apart, holds_for_row ? row : row_extent(), std::move(rule));
}

bool unwind_table::is_call_site(file_offset offset)
{
    const auto [known, fresh] = call_sites_.try_emplace(offset.value, false);
    if (const auto address = fresh ? to_link_address(segments_, offset) : std::nullopt)
        known.value() = follows_call(cpu_, *address + 1, code_);
    return known->second;
}

void unwind_table::forget_rules()
{
    constexpr size_t worth_keeping = 50'000;
    if (cached() <= worth_keeping)
        return;
    rules_ = {};
    call_sites_ = {};
}

u64 unwind_table::memory() const
{
    return eh_frame_.size() + (debug_frame_ ? 2 * debug_frame_->size() : 0) + rules_.memory() +
           48 * u64{call_sites_.size()};
}

} // namespace op
