#pragma once

#include "daemon/control/operf.h"
#include "daemon/remote/ssh_connection.h"

namespace op {

/// One call of operf --host.
struct host_request {
    board_address board;
    strings flags; ///< for the board's operf
    strings copied_files;
    // What is not given is taken from the last session. "none" forgets it.
    std::string root;
    strings image_path;
    i64 link_timeout = 30 * second;
    bool only_fetches = false; ///< --fetch
};

/// Records on the board into a session here. Of `recording`, it uses the command and what concerns the
/// session. Returns the job's exit status, or lost_link_status.
int run_on_board(const host_request& request, const operf_request& recording);

} // namespace op
