#pragma once

#include "libutil++/base/address.h"

#include <string>

namespace op {

/// Shows on stderr how far some work has come, once it has taken a second. Silent unless stderr is a
/// terminal. The line is erased when the object is destroyed, and before any warning.
class progress {
public:
    explicit progress(std::string activity);
    progress(const progress&) = delete;
    progress& operator=(const progress&) = delete;
    ~progress();

    /// Shows a percentage, or `done` itself if `total` is 0. May be called often.
    void show(u64 done, u64 total);

private:
    std::string activity_;
    bool is_on_terminal_;
    i64 next_update_time_;
};

} // namespace op
