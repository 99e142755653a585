#pragma once

#include "daemon/remote/board_link.h"

namespace op {

/// Where this machine may have a board's binaries already.
struct local_binaries {
    std::string root;     ///< the sysroot, in which reports will find them; may be empty
    strings files;        ///< that were put on the board
    std::string previous; ///< an earlier session, which may hold copies
};

/// Gives the session a copy of each sampled program and library that reports would not find. What this
/// machine lacks comes from the board.
void gather_binaries(session_receiver& receiver, const local_binaries& local, board_link& board);

} // namespace op
