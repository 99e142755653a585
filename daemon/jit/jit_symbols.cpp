#include "daemon/jit/jit_symbols.h"

#include "daemon/jit/jit_inlining.h"

namespace op {

void jit_symbols::leave_interval()
{
    names_share_.leave();
    details_share_.leave();
}

bool jit_symbols::is_too_large() const
{
    constexpr size_t fewest = 16;
    return generations_.size() > std::max(generations_share_.allowance(), fewest);
}

void jit_symbols::enter_interval(const jit_interval& interval)
{
    if (interval.number == interval_)
        return;
    interval_ = interval.number;
    leave_interval();
    names_share_ = quota_share(interval.names);
    details_share_ = quota_share(interval.lines_and_code);
}

void jit_symbols::shrink_if_too_large()
{
    if (is_too_large())
        generations_.forget_down_to(generations_share_.allowance() / 2);
    generations_share_.set(generations_.size());
}

bool jit_symbols::has_room_for_symbol(jit_effort& effort)
{
    constexpr size_t bytes_of_a_symbol = 320; // in the interval, and among the generations
    const bool has_room = names_share_.try_add(bytes_of_a_symbol);
    if (!has_room)
        effort.troubles.insert(jit_trouble::too_many_names);
    return has_room;
}

u16 jit_symbols::sample(u64 address, const jit_function& function, bool is_first, jit_effort& effort)
{
    const jit_generations::entry* known = generations_.find(address);
    if (known && !known->function.is_same_as(function))
        known = nullptr;
    // A perf map that is written anew may have lacked the function when it was to be read.
    const bool is_saved = known && known->interval == interval_ && known->function.record == function.record;
    if (!is_saved && has_room_for_symbol(effort)) {
        if (!known)
            known = generations_.add(function, is_first);
        if (known) {
            known->function = function;
            known->interval = interval_;
            unread_.push_back({function, known->generation});
            generations_share_.set(generations_.size());
        } else {
            effort.troubles.insert(jit_trouble::too_many_generations);
        }
    }
    if (!known)
        return jit_address::nameless_generation;
    ++known->frames;
    return known->generation;
}

void jit_symbols::name_late(late_frames late, jit_effort& effort)
{
    std::vector<jit_address>& frames = late.frames;
    effort.spend(frames.size());
    const auto is_lower = [](const jit_address& a, const jit_address& b) { return a.address < b.address; };
    const auto first_from = [&](u64 address) {
        return std::lower_bound(frames.begin(), frames.end(), jit_address{runtime_address(address)},
                                is_lower);
    };
    std::sort(frames.begin(), frames.end(), is_lower);
    u64 named_up_to = 0;
    for (auto frame = frames.begin(); frame != frames.end();) {
        const jit_generations::entry* known = generations_.find(frame->address.value);
        if (!known || known->generation != frame->generation) {
            ++frame;
            continue;
        }
        const jit_function& function = known->function;
        const auto is_of_it = [&](const jit_address& one) { return one.generation == known->generation; };
        frame = first_from(function.end());
        const bool is_alone =
            function.start >= named_up_to && std::all_of(first_from(function.start), frame, is_of_it);
        if (is_alone && has_room_for_symbol(effort))
            unread_.push_back({function, late.generation});
        named_up_to = function.end();
    }
}

bool jit_symbols::read(const jit_log& log, jit_effort& effort, std::vector<saved_symbol>& symbols)
{
    constexpr u64 work_of_a_symbol = 32;
    for (; !unread_.empty() && !effort.is_spent(); unread_.pop_front()) {
        const auto& [function, generation] = unread_.front();
        effort.spend(work_of_a_symbol);
        std::optional<std::string> name = log.read_name(function);
        if (name == unloaded_code_name)
            continue;
        if (!name || !names_share_.try_add(name->size())) {
            effort.troubles.insert(name ? jit_trouble::too_many_names : jit_trouble::changed_file);
            continue;
        }
        name->shrink_to_fit();
        const link_address start = jit_address{runtime_address(function.start), generation}.symbol_address();
        saved_symbol& saved = symbols.emplace_back(saved_symbol{{start, function.size, std::move(*name)}});
        const size_t bytes_read =
            log.read_details(function, saved, [&](size_t bytes) { return details_share_.try_add(bytes); });
        constexpr size_t bytes_of_a_row = 16;
        effort.spend(bytes_read / bytes_of_a_row);
    }
    return unread_.empty();
}

} // namespace op
