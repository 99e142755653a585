#pragma once

#include "libpp/profile/profile.h"

/// How messages tell the size of a part of a profile.
namespace op {

/// "0.125 ms", "310.4 ms" or "12.50 s".
std::string time_text(u64 nanoseconds);

struct amount_in_words {
    std::string text; ///< "12 samples"; for an event that shows its value, "310.4 ms" or "4096 bytes"
    double percent = 0;
};

/// Times add up, and so do all samples of events that show no value. Of amounts that cannot be added, this
/// gives the one with the largest share. `part` may end before the last class.
amount_in_words describe_amount(const profile& sampled, const tallies& part);

} // namespace op
