#include "daemon/jit/jit_reader.h"

#include "libop/model/location.h"
#include "libutil++/os/process.h"

namespace op {
namespace {

/// Searches may read about 8 MB for each second of the process's life, and ten seconds' worth in advance.
constexpr u64 time_that_earns_a_byte = 120;
constexpr u64 most_advance_for_searches = 10 * second;

} // namespace

jit_reader::jit_reader(const jit_budget& budget, std::shared_ptr<shared_quota> ranges,
                       bool samples_have_clock_times)
    : log_(samples_have_clock_times), index_share_(std::move(ranges)), unnamed_(budget)
{
}

void jit_reader::lose_own_file()
{
    if (log_.lose_own_file())
        index_.lose_all();
}

bool jit_reader::is_forgotten(u64 address) const
{
    const jit_index::range* range = index_.find(address);
    return range && range->value.what == jit_index::state::forgotten;
}

void jit_reader::expect(std::vector<u64> addresses)
{
    wanted_ = std::move(addresses);
    is_wanted_sorted_ = false;
}

std::span<const u64> jit_reader::wanted()
{
    if (!std::exchange(is_wanted_sorted_, true)) {
        unnamed_.append_addresses(wanted_);
        std::sort(wanted_.begin(), wanted_.end());
        wanted_.erase(std::unique(wanted_.begin(), wanted_.end()), wanted_.end());
    }
    return wanted_;
}

size_t jit_reader::most_ranges() const
{
    constexpr size_t fewest = 16;
    return std::max(index_share_.allowance(), fewest);
}

bool jit_reader::is_too_large() const
{
    return index_.size() > most_ranges();
}

void jit_reader::shrink_if_too_large(jit_effort& effort)
{
    if (is_too_large()) {
        effort.spend(index_.size());
        index_.forget_down_to(most_ranges() / 2, wanted());
    }
    index_share_.set(index_.size());
}

void jit_reader::rest()
{
    cursor_.rest();
    if (search_)
        search_->cursor().rest();
}

void jit_reader::note_problem(const jit_event& event, jit_effort& effort)
{
    if (event.type == jit_event::kind::long_line)
        effort.troubles.insert(jit_trouble::long_line);
    if (event.type == jit_event::kind::no_map)
        effort.troubles.insert(jit_trouble::no_map);
    if (event.type == jit_event::kind::lost) {
        effort.problem = event.problem;
        index_.lose_all();
    }
}

void jit_reader::apply(const jit_event& event, jit_effort& effort, const listeners& tell)
{
    const jit_function& function = event.function;
    const auto note_change = [&](u64 start, u64 size) {
        if (tell.on_change && is_possible_jit_code(start, size))
            tell.on_change(start, size);
    };
    if (event.type == jit_event::kind::lost)
        note_change(0, jit_address::highest_address);
    if (event.type == jit_event::kind::move) {
        if (is_forgotten(event.moved_from))
            effort.troubles.insert(jit_trouble::moved);
        index_.move(event.moved_from, function, event.written_at);
        for (const u64 start : {event.moved_from, function.start}) {
            unnamed_.retire(start, function.size, event.time, tell.on_named_late);
            note_change(start, function.size);
        }
    }
    if (event.type == jit_event::kind::function) {
        const bool is_first = index_.add(function, function.record, event.written_at);
        effort.spend(unnamed_.announce(function, is_first, event.time, tell.on_named_late));
        note_change(function.start, function.size);
    }
}

bool jit_reader::read_until(u64 time, jit_effort& effort, const listeners& tell)
{
    constexpr u64 work_of_an_event = 2;
    if (search_) // it was started when all had been read, and the index must not change under it
        return true;
    while (!effort.is_spent()) {
        const jit_event event = cursor_.step(log_, time);
        is_at_end_ = event.type == jit_event::kind::end;
        if (is_at_end_ || event.type == jit_event::kind::later) {
            next_time_ = event.time.value_or(0);
            unnamed_.settle(tell.on_named_late);
            return true;
        }
        effort.spend(work_of_an_event + cursor_.take_bytes_read() / jit_effort::bytes_in_a_unit);
        note_problem(event, effort);
        apply(event, effort, tell);
        shrink_if_too_large(effort);
    }
    return false;
}

/// One search also finds the other addresses that will be asked for, as far as the index has room for them.
void jit_reader::start_search(u64 address, jit_effort& effort)
{
    shrink_if_too_large(effort);
    const size_t most_addresses = most_ranges() / 4;
    std::vector<u64> addresses{address};
    for (const u64 other : wanted()) {
        if (other != address && is_forgotten(other))
            addresses.push_back(other);
        if (addresses.size() == most_addresses)
            break;
    }
    effort.spend(wanted().size());
    std::sort(addresses.begin(), addresses.end());
    search_.emplace(index_, std::move(addresses));
}

bool jit_reader::recall(u64 address, u64 time, jit_effort& effort)
{
    if (!search_) {
        searches_paid_at_ = std::max(searches_paid_at_, time);
        if (searches_paid_at_ - time > most_advance_for_searches)
            return true;
        start_search(address, effort);
    }
    while (!effort.is_spent()) {
        const jit_event event = search_->step(log_, index_);
        const u64 bytes = search_->cursor().take_bytes_read();
        effort.spend(1 + bytes / jit_effort::bytes_in_a_unit);
        searches_paid_at_ += bytes * time_that_earns_a_byte;
        if (event.type == jit_event::kind::move)
            effort.troubles.insert(jit_trouble::moved);
        note_problem(event, effort);
        if (event.type == jit_event::kind::end || event.type == jit_event::kind::lost) {
            search_.reset();
            index_share_.set(index_.size());
            return true;
        }
    }
    return false;
}

} // namespace op
