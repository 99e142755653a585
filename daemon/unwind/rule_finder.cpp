#include "daemon/unwind/rule_finder.h"

#include "daemon/unwind/dwarf_rules.h"
#include "daemon/unwind/go_rules.h"

namespace op {
namespace {

/// A read costs as much as this many bytes of CFI do.
constexpr u64 work_of_a_read = 32;
/// For one look-up. The longest walks through the ARM code of glibc take a sixth of this.
constexpr u64 most_work_of_look_up = 1536 << 10;
/// A look-up that needs more goes on at a later sample, with the blocks that it has by then.
constexpr u64 most_fetched_by_look_up = 1 << 20;

} // namespace

rule_finder::rule_finder(shared_file file, std::string path, memory_loan::ledger lent)
    : file_(std::move(file)), path_(std::move(path)), lent_(std::move(lent))
{
}

const image_layout* rule_finder::layout(bool may_read_file)
{
    if (layout_ || !may_read_file)
        return layout_;
    layout_ = loaded_layout_.get(file_, load_image_layout);
    if (layout_)
        code_ = {.read = [this](link_address address, size_t size) { return read_image(address, size); },
                 .is_plt = [this](link_address address) { return layout_->is_plt(address); },
                 .entry_point = layout_->entry_point,
                 .index_start = layout_->own_index.start,
                 .index_size = layout_->own_index.size};
    return layout_;
}

void rule_finder::begin_look_up(bool may_read_file)
{
    current_ = {.may_read_file = may_read_file, .memory_before = blocks_.memory()};
    work_ = 0;
}

bool rule_finder::is_over_work_limit() const
{
    return work_ > most_work_of_look_up;
}

/// Once a look-up has failed, all its reads give nothing, which soon ends it.
std::string rule_finder::read_image(link_address address, size_t size)
{
    work_ += work_of_a_read + size;
    const std::optional<file_offset> offset = to_file_offset(layout_->segments, address);
    if (!offset || current_.lacks_bytes || is_over_work_limit())
        return {};
    static const shared_file no_file;
    const u64 fetched = blocks_.memory() - current_.memory_before;
    const bool may_fetch = current_.may_read_file && fetched < most_fetched_by_look_up;
    std::optional<std::string> bytes = blocks_.read(may_fetch ? file_ : no_file, *offset, size);
    current_.lacks_bytes = !bytes;
    return std::move(bytes).value_or(std::string());
}

std::optional<frame_description> rule_finder::find_in_section(const loaded_cfi& loaded, link_address address)
{
    current_.memory = std::max(current_.memory, loaded.memory);
    std::optional<frame_description> fde = loaded.section ? loaded.section->find(address) : std::nullopt;
    if (fde)
        work_ += work_of_a_read + fde->instructions.size();
    return fde;
}

std::optional<frame_description> rule_finder::find_in_eh_frame(link_address address)
{
    if (layout_->eh_frame_index)
        return layout_->eh_frame_index->find(address, code_.read, layout_->address_size);
    if (!layout_->has_eh_frame_section)
        return std::nullopt;
    const loaded_cfi* loaded =
        eh_frame_.get(file_, [lent = lent_](const program_file& file) { return load_eh_frame(file, lent); });
    if (loaded)
        return find_in_section(*loaded, address);
    current_.lacks_bytes = true;
    return std::nullopt;
}

std::optional<frame_description> rule_finder::find_in_debug_frame(link_address address)
{
    current_.has_asked_debug_frame = true;
    const loaded_cfi* loaded = debug_frame_.poll();
    if (!loaded)
        loaded = debug_frame_.get(file_, [path = path_, lent = lent_](const program_file& file) {
            return load_debug_frame(file, path, lent);
        });
    current_.lacks_debug_frame = !loaded;
    return loaded ? find_in_section(*loaded, address) : std::nullopt;
}

/// Sets `row` if the rule comes from CFI.
std::optional<unwind_rule> rule_finder::derive(frame_position frame, row_extent& row)
{
    const architecture_rules& rules = *layout_->architecture;
    const auto rule_in = [&](const std::optional<frame_description>& fde) {
        return fde ? rule_from_fde(*fde, frame.address, rules.cpu, row) : std::nullopt;
    };
    if (rules.overriding_rule)
        if (auto rule = rules.overriding_rule(frame, code_.read))
            return rule;
    if (layout_->go)
        if (auto rule = rule_from_go_table(*layout_->go, code_.read, frame.address, rules.cpu, row)) {
            if (rule->what != unwind_rule::kind::unknown || !rules.dialect)
                return rule;
            row = {}; // the function may switch stacks, and its code tells where
            return second_opinion_from_code(rules, code_, frame, function_at(frame.address));
        }
    if (auto rule = rule_in(find_in_eh_frame(frame.address)))
        return rule;
    if (current_.lacks_bytes)
        return std::nullopt;
    if (layout_->is_plt(frame.address)) {
        const i64 pushed = rules.pushed_by_plt_stub ? rules.pushed_by_plt_stub(frame.address, code_.read) : 0;
        return entry_rule(rules.cpu, pushed);
    }
    if (auto rule = rule_in(find_in_debug_frame(frame.address)))
        return rule;
    return rules.dialect ? rule_from_code(rules, code_, frame) : rules.rule_without_cfi(code_, frame);
}

rule_finder::finding rule_finder::find(file_offset offset, bool interrupted)
{
    using enum unwind_rule::kind;
    begin_look_up(true);
    const std::optional<link_address> address = to_link_address(layout_->segments, offset);
    if (!address)
        return {};
    row_extent row;
    std::optional<unwind_rule> rule = derive({*address, interrupted}, row);
    const bool has_read_all = !is_over_work_limit();
    work_ += blocks_.memory() - current_.memory_before;

    // A rule that was guessed from the code would stay in the cache after the real one has arrived.
    const bool awaits_debug_frame = current_.lacks_debug_frame && (!rule || debug_frame_.is_loading());
    if (current_.lacks_bytes || awaits_debug_frame)
        return {.rule = {not_ready}};
    if (!has_read_all)
        return {.rule = {refused}};
    const bool lacks_memory = current_.memory != memory_loan::answer::granted;
    return {.rule = std::move(rule).value_or(unwind_rule{lacks_memory ? refused : unknown}),
            .row = row,
            .is_provisional =
                current_.lacks_debug_frame || current_.memory == memory_loan::answer::no_room_now,
            .is_lasting = !current_.has_asked_debug_frame && !lacks_memory};
}

std::string rule_finder::read_bytes(file_offset offset, size_t size)
{
    begin_look_up(true);
    const std::optional<link_address> address = to_link_address(layout_->segments, offset);
    return address ? read_image(*address, size) : std::string();
}

void rule_finder::drop_blocks()
{
    blocks_.clear();
    layout_ = nullptr;
    loaded_layout_.unload();
}

void rule_finder::drop_sections()
{
    for (loaded_part<loaded_cfi>* part : {&eh_frame_, &debug_frame_})
        if (const loaded_cfi* loaded = part->poll(); loaded && loaded->section)
            part->unload();
}

void rule_finder::allow_retries()
{
    loaded_layout_.allow_retry();
    blocks_.allow_retry();
    for (loaded_part<loaded_cfi>* part : {&eh_frame_, &debug_frame_}) {
        const loaded_cfi* loaded = part->poll();
        if (loaded && loaded->memory == memory_loan::answer::no_room_now)
            part->unload();
        part->allow_retry();
    }
}

} // namespace op
