#include "libop/model/interval_id.h"

#include "libutil++/base/hash.h"
#include "libutil++/os/file.h"
#include "libutil++/os/process.h"

namespace op {

u64 new_run()
{
    // Unlike getrandom(), this file does not block on a board that has just booted.
    return hash_bytes(read_setting("/proc/sys/kernel/random/uuid"), static_cast<u64>(wall_now()));
}

void append_ids(interval_ids& ids, const interval_ids& more)
{
    for (const interval_id& next : more) {
        const bool follows_on =
            !ids.empty() && ids.back().run == next.run && ids.back().last + 1 == next.first;
        if (follows_on)
            ids.back().last = next.last;
        else
            ids.push_back(next);
    }
}

bool shares_intervals(const interval_ids& some, const interval_ids& others)
{
    for (const interval_id& one : some)
        for (const interval_id& other : others)
            if (one.run == other.run && one.first <= other.last && other.first <= one.last)
                return true;
    return false;
}

bool holds_intervals(const interval_ids& some, const interval_ids& others)
{
    return std::ranges::all_of(others, [&](const interval_id& other) {
        return std::ranges::any_of(some, [&](const interval_id& one) {
            return one.run == other.run && one.first <= other.first && other.last <= one.last;
        });
    });
}

} // namespace op
