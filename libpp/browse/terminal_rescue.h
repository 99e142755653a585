#pragma once

#include <csignal>
#include <string>
#include <utility>
#include <vector>

namespace op::browse {

/// While it lives, a signal that ends the program first restores the terminal on stdout, whatever the program
/// is doing. SIGINT, SIGTERM and SIGHUP then exit with 0, and the others take their course. There can be only
/// one.
class terminal_rescue {
public:
    /// Notes the terminal's modes.
    terminal_rescue();
    terminal_rescue(const terminal_rescue&) = delete;
    terminal_rescue& operator=(const terminal_rescue&) = delete;
    ~terminal_rescue();

    /// The bytes that restore the screen. Call it once.
    void set_farewell(std::string bytes);

private:
    std::string farewell_;
    std::vector<std::pair<int, struct sigaction>> earlier_actions_;
};

} // namespace op::browse
