#pragma once

#include "libutil++/base/format.h"

#include <cerrno>
#include <functional>
#include <stdexcept>

namespace op {

/// The one exception type. Its text names the thing, the cause and the cure, in one line.
class error : public std::runtime_error {
public:
    static constexpr int failure_status = 1;
    static constexpr int usage_status = 2;

    explicit error(const std::string& text, int status = failure_status)
        : std::runtime_error(text), status_(status)
    {
    }
    int exit_status() const { return status_; }

private:
    int status_;
};

/// Throws an error with a formatted text.
template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> pattern, Args&&... arguments)
{
    throw error(strf(pattern, std::forward<Args>(arguments)...));
}

/// The same for a wrong command line: the command exits with status 2.
template <typename... Args>
[[noreturn]] void fail_usage(fmt::format_string<Args...> pattern, Args&&... arguments)
{
    throw error(strf(pattern, std::forward<Args>(arguments)...), error::usage_status);
}

std::string errno_text(int number = errno);

/// Throws "ACTION THING: the text of errno".
[[noreturn]] void fail_errno(std::string_view action, std::string_view thing = {});

/// Writes "PROGRAM: text" to stderr, as one line that is safe for a terminal.
void warn(std::string_view text);

/// Runs a command's body, and turns an exception into a message and an exit status.
int run_main(const char* program, const std::function<int()>& body);

} // namespace op
