#include "daemon/unwind/unwind_table.h"

namespace op {

unwind_table::unwind_table(shared_file file, std::string path, std::shared_ptr<unwind_budget> budget)
    : budget_(std::move(budget)), finder_(std::move(file), std::move(path), budget_->ledger())
{
    budget_->add(*this);
}

unwind_table::~unwind_table()
{
    lasting_.store(rules_);
    budget_->recount(counted_bytes_, 0);
    budget_->remove(*this);
}

/// False if the file's headers are not at hand.
bool unwind_table::prepare_look_up(bool may_read_file)
{
    budget_->make_room();
    const image_layout* layout = finder_.layout(may_read_file);
    if (layout)
        has_overriding_rules_ = layout->architecture && layout->architecture->overriding_rule;
    return layout != nullptr;
}

/// Signal return code may lie in a short row of CFI that says nothing of it. If the row's rule were cached
/// for all of the row, it would hide the overriding rule.
bool unwind_table::holds_for_whole_row(const unwind_rule& rule, row_extent row) const
{
    constexpr u64 longest_signal_return = 32;
    const bool may_hold_signal_return = has_overriding_rules_ && row.size() <= longest_signal_return;
    return !rule.signal_frame && !may_hold_signal_return;
}

const unwind_rule& unwind_table::work_out(file_offset offset, bool interrupted, bool only_cached)
{
    if (only_cached || budget_->is_out_of_time())
        return withheld_rule;
    if (!prepare_look_up(true))
        return not_ready_rule;
    if (std::optional<rule_cache> of_earlier_runs = lasting_.take(finder_.file())) {
        rules_ = std::move(*of_earlier_runs);
        count_memory();
        if (const unwind_rule* known = rules_.find(offset, has_own_rule_for_call(interrupted)))
            return *known;
    }
    rule_finder::finding found = finder_.find(offset, interrupted);
    budget_->count_work(finder_.work());

    const unwind_rule* rule = &not_ready_rule;
    if (found.rule.what != unwind_rule::kind::not_ready) {
        const row_extent row = holds_for_whole_row(found.rule, found.row) ? found.row : row_extent();
        rule = rules_.add(offset, has_own_rule_for_call(interrupted), row, std::move(found.rule),
                          found.is_lasting);
        has_provisional_rules_ = has_provisional_rules_ || found.is_provisional;
    }
    count_memory();
    return *rule;
}

return_site unwind_table::site_after(file_offset offset, bool only_cached)
{
    if (const auto known = call_sites_.find(offset.value); known != call_sites_.end())
        return known->second;
    const bool may_read_file = !only_cached && !budget_->is_out_of_time();
    if (!prepare_look_up(may_read_file))
        return return_site::not_ready;
    const return_site answer = finder_.site_after(offset, may_read_file);
    budget_->count_work(finder_.work());
    if (answer != return_site::not_ready)
        call_sites_.emplace(offset.value, answer);
    count_memory();
    return answer;
}

const unwind_rule& unwind_table::second_opinion(file_offset offset, bool interrupted, bool only_cached)
{
    if (const unwind_rule* cached = second_opinions_.find(offset, !interrupted))
        return *cached;
    if (only_cached || budget_->is_out_of_time())
        return withheld_rule;
    if (!prepare_look_up(true))
        return not_ready_rule;
    unwind_rule found = finder_.second_opinion(offset, interrupted);
    budget_->count_work(finder_.work());
    const bool is_ready = found.what != unwind_rule::kind::not_ready;
    const unwind_rule* rule =
        is_ready ? second_opinions_.add(offset, !interrupted, {}, std::move(found)) : &not_ready_rule;
    count_memory();
    return *rule;
}

std::optional<u64> unwind_table::distance_to_fp(file_offset offset)
{
    if (const auto known = distances_to_fp_.find(offset.value); known != distances_to_fp_.end())
        return known->second;
    if (!prepare_look_up(true))
        return std::nullopt;
    const std::optional<std::optional<u64>> answer = finder_.distance_to_fp(offset);
    budget_->count_work(finder_.work());
    if (answer)
        distances_to_fp_.emplace(offset.value, *answer);
    count_memory();
    return answer.value_or(std::nullopt);
}

std::string unwind_table::read_bytes(file_offset offset, size_t size)
{
    if (!prepare_look_up(true))
        return {};
    std::string bytes = finder_.read_bytes(offset, size);
    count_memory();
    return bytes;
}

const architecture* unwind_table::cpu()
{
    const image_layout* layout = finder_.layout(true);
    count_memory();
    return layout && layout->architecture ? &layout->architecture->cpu : nullptr;
}

void unwind_table::count_memory()
{
    constexpr u64 bytes_per_bucket = 24, bytes_per_node = 64;
    const u64 bytes = finder_.memory_of_blocks() + rules_.memory() + second_opinions_.memory() +
                      bytes_per_bucket * call_sites_.bucket_count() +
                      bytes_per_node * distances_to_fp_.size();
    budget_->recount(std::exchange(counted_bytes_, bytes), bytes);
}

void unwind_table::drop_blocks()
{
    finder_.drop_blocks();
    count_memory();
}

void unwind_table::drop_rules()
{
    rules_ = {};
    second_opinions_ = {};
    call_sites_ = decltype(call_sites_)();
    distances_to_fp_.clear();
    has_provisional_rules_ = false;
    count_memory();
}

void unwind_table::allow_retries()
{
    finder_.allow_retries();
    if (has_provisional_rules_)
        drop_rules();
}

} // namespace op
