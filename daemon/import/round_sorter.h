#pragma once

#include "libutil++/base/address.h"

#include <functional>
#include <map>
#include <string>

namespace op {

/// Puts a recording's records in order of time. A round is one pass over all rings, so once a round ends,
/// nothing older than the newest record of the round before can still come.
class round_sorter {
public:
    explicit round_sorter(std::function<void(std::string_view record, u64 time)> receive)
        : receive_(std::move(receive))
    {
    }

    /// A record without a time goes straight through.
    void add(std::string_view record, u64 time)
    {
        constexpr size_t most_held_bytes = 512 << 20; // for old recordings, which mark no rounds
        if (time == 0 || time == UINT64_MAX)
            return receive_(record, 0);
        held_.emplace(time, record);
        newest_ = std::max(newest_, time);
        for (bytes_ += record.size(); bytes_ > most_held_bytes;)
            release(held_.begin()->first);
    }
    void end_round()
    {
        release(safe_);
        safe_ = newest_;
    }
    void finish() { release(UINT64_MAX); }

private:
    void release(u64 limit)
    {
        for (auto at = held_.begin(); at != held_.end() && at->first <= limit; at = held_.erase(at)) {
            bytes_ -= at->second.size();
            receive_(at->second, at->first);
        }
    }

    std::function<void(std::string_view, u64)> receive_;
    std::multimap<u64, std::string> held_;
    size_t bytes_ = 0;
    u64 newest_ = 0, safe_ = 0;
};

} // namespace op
