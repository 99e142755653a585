#pragma once

#include "libutil++/base/address.h"

#include <string>

namespace op {

/// A line on stderr for work that takes over a second. Silent unless stderr is a terminal.
class progress {
public:
    explicit progress(std::string activity);
    progress(const progress&) = delete;
    progress& operator=(const progress&) = delete;
    ~progress() { erase(); }

    /// `total` is 0 where it is not known.
    void show(u64 done, u64 total);
    /// Clears the line, so that other text can be written.
    static void erase();

private:
    std::string activity_;
    i64 next_time_;
};

} // namespace op
