#include "daemon/unwind/unwind_table.h"

#include "libutil++/elf/debug_file.h"

namespace op {

unwind_table::unwind_table(shared_file file, std::string path)
    : file_(std::move(file)), path_(std::move(path)), elf_(elf_file::read(file_->fd()))
{
    if (!elf_)
        return;
    architecture_ = rules_for(architecture_of_elf_machine(elf_->header().e_machine));
    if (!architecture_)
        return;
    segments_ = elf_->segments();
    has_overriding_rules_ = architecture_->overriding_rule != nullptr;
    eh_frame_ = dwarf_rules::from_eh_frame(*elf_);

    code_.read = [this](link_address address, size_t size) { return read_code_bytes(address, size); };
    code_.is_plt = [this](link_address address) { return is_plt(address); };
    code_.entry_point = link_address(architecture_->cpu.without_thumb_bit(elf_->header().e_entry));
    for (const GElf_Phdr& header : elf_->program_headers()) {
        if (header.p_type == architecture_->index_segment_type) {
            code_.index_start = link_address(header.p_vaddr);
            code_.index_size = header.p_filesz;
        }
    }
}

/// Code is read a few bytes at a time, near one address, so each system call reads a window around it.
std::string unwind_table::read_code_bytes(link_address address, size_t size)
{
    const std::optional<file_offset> offset = to_file_offset(segments_, address);
    if (!offset)
        return {};
    const u64 start = offset->value;
    const bool is_in_window = start >= window_start_ && start + size <= window_start_ + window_.size();
    if (!is_in_window) {
        constexpr size_t extra_ahead = 1024;
        const size_t reach = architecture_->code_reach;
        window_start_ = start - std::min<u64>(start, reach);
        window_ = read_at(file_->fd(), window_start_, 2 * reach + extra_ahead);
    }
    return window_.substr(std::min(window_.size(), static_cast<size_t>(start - window_start_)), size);
}

bool unwind_table::is_plt(link_address address) const
{
    const elf_section* section = elf_ ? elf_->code_section_at(address) : nullptr;
    return section && section->is_plt();
}

/// The image's own .debug_frame, or else that of its separate debug file.
dwarf_rules unwind_table::load_debug_frame() const
{
    if (!elf_)
        return {};
    if (dwarf_rules own = dwarf_rules::from_debug_frame(*elf_))
        return own;
    // Checking a debug file may take a checksum of all of it, and the perf rings are not drained meanwhile.
    constexpr u64 largest_debug_file = 4 * largest_unwind_table;
    for (const std::string& path : debug_file_candidates(*elf_, {path_}, {""})) {
        const unique_fd file = open_regular(path);
        if (!file || size_of(file.get()) > largest_debug_file)
            continue;
        const std::optional<elf_file> debug = elf_file::read(file.get());
        if (!debug || !debug->section(".debug_frame") || !is_debug_file_of(*elf_, file.get()))
            continue;
        if (dwarf_rules separate = dwarf_rules::from_debug_frame(*debug))
            return separate;
    }
    return {};
}

std::optional<unwind_rule> unwind_table::find_in_debug_frame(link_address address, row_extent& row)
{
    if (!debug_frame_)
        debug_frame_ = load_debug_frame();
    return debug_frame_->find(address, architecture_->cpu, row);
}

std::optional<unwind_rule> unwind_table::derive(frame_position frame, row_extent& row)
{
    if (has_overriding_rules_)
        if (auto rule = architecture_->overriding_rule(frame, code_.read))
            return rule;
    if (auto rule = eh_frame_.find(frame.address, architecture_->cpu, row))
        return rule;
    if (is_plt(frame.address)) {
        const auto pushed_by_stub = architecture_->pushed_by_plt_stub;
        return entry_rule(architecture_->cpu, pushed_by_stub ? pushed_by_stub(frame.address, code_.read) : 0);
    }
    if (auto rule = find_in_debug_frame(frame.address, row))
        return rule;
    return architecture_->rule_without_cfi(code_, frame);
}

/// Signal return code may lie in a short row of CFI that says nothing of it. If the row's rule were cached
/// for all of the row, it would hide the overriding rule.
bool unwind_table::holds_for_whole_row(const unwind_rule& rule, row_extent row) const
{
    constexpr u64 longest_signal_return = 32;
    const bool may_hold_signal_return = has_overriding_rules_ && row.size() <= longest_signal_return;
    return !rule.signal_frame && !may_hold_signal_return;
}

const unwind_rule* unwind_table::find(file_offset offset, bool interrupted, bool only_cached)
{
    const bool call_has_own_rule = !interrupted && has_overriding_rules_;
    const unwind_rule* cached = rules_.find(offset, call_has_own_rule);
    if (cached || only_cached)
        return cached;
    unwind_rule rule;
    row_extent row;
    if (const std::optional<link_address> address = to_link_address(segments_, offset))
        rule = derive({*address, interrupted}, row).value_or(unwind_rule());
    if (!holds_for_whole_row(rule, row))
        row = {};
    return rules_.add(offset, call_has_own_rule, row, std::move(rule));
}

bool unwind_table::is_call_site(file_offset offset)
{
    const auto [answer, is_new] = call_sites_.try_emplace(offset.value, false);
    if (is_new)
        if (const std::optional<link_address> address = to_link_address(segments_, offset))
            answer.value() = architecture_->follows_call(*address + 1, code_.read);
    return answer->second;
}

void unwind_table::forget_rules()
{
    constexpr size_t entries_always_kept = 50'000;
    if (rules_.size() + call_sites_.size() <= entries_always_kept)
        return;
    rules_ = {};
    call_sites_ = {};
}

u64 unwind_table::memory() const
{
    constexpr u64 bytes_per_call_site = 48;
    // libdw's index of a .debug_frame takes about as much as the section.
    const u64 debug_frame_bytes = debug_frame_ ? 2 * debug_frame_->size() : 0;
    return eh_frame_.size() + debug_frame_bytes + rules_.memory() + bytes_per_call_site * call_sites_.size();
}

} // namespace op
