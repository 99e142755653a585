#pragma once

#include "libpp/push/destination.h"
#include "libpp/select/specification.h"
#include "libutil++/os/process.h"

namespace op {

struct push_request {
    specification spec; ///< only its terms for sessions count
    std::string session_dir;
    std::string state_dir;
    bool follow = false;
    i64 period = 10 * second; ///< between the rounds of --follow
    u64 retries = 3;          ///< without --follow
};

/// How long to wait after so many failures in a row. `chance` is from 0 to 1, and keeps the devices of a
/// fleet from all coming back at once.
i64 pause_after(u64 failures, double chance);

/// Returns the exit status. With `follow`, only a signal ends it.
int run_oppush(const push_request& request, push_destination& destination);

} // namespace op
