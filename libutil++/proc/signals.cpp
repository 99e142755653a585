#include "libutil++/proc/signals.h"

#include "libutil++/os/file.h"
#include "libutil++/proc/maps.h"

namespace op {

bool is_signal_pending(pid_t pid, int signal)
{
    // ShdPnd is the mask of process-wide pending signals, in hexadecimal. Signal 1 is its lowest bit.
    const std::string status = read_setting(strf("/proc/{}/status", pid));
    const u64 pending = parse_number(find_field(status, "ShdPnd"), 16).value_or(0);
    const u64 bit_of_signal = u64{1} << (signal - 1);
    return (pending & bit_of_signal) != 0;
}

} // namespace op
