#pragma once

#include "libutil++/base/address.h"

#include <functional>
#include <map>
#include <string>

namespace op {

/// Puts a recording's records in order of time. perf record drains its rings one after the other, and marks
/// the end of each such round. Once a round has ended, no record can still come that is older than the newest
/// of the round before.
class round_sorter {
public:
    using receiver = std::function<void(std::string_view record, u64 time)>;

    explicit round_sorter(receiver receive) : receive_(std::move(receive)) {}

    /// A record without a time, which is 0, is passed on at once.
    void add(std::string_view record, u64 time)
    {
        constexpr size_t most_held_bytes = 512 << 20; // for old recordings, which mark no rounds
        if (time == 0)
            return receive_(record, 0);
        held_.emplace(time, record);
        held_bytes_ += record.size();
        newest_ = std::max(newest_, time);
        while (held_bytes_ > most_held_bytes)
            release_until(held_.begin()->first);
    }
    void end_round()
    {
        release_until(newest_of_round_before_);
        newest_of_round_before_ = newest_;
    }
    void finish() { release_until(UINT64_MAX); }

private:
    void release_until(u64 limit)
    {
        while (!held_.empty() && held_.begin()->first <= limit) {
            const auto& [time, record] = *held_.begin();
            held_bytes_ -= record.size();
            receive_(record, time);
            held_.erase(held_.begin());
        }
    }

    receiver receive_;
    std::multimap<u64, std::string> held_; ///< by time
    size_t held_bytes_ = 0;
    u64 newest_ = 0;
    u64 newest_of_round_before_ = 0;
};

} // namespace op
