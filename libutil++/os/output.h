#pragma once

#include "libutil++/base/format.h"

#include <cstdio>
#include <functional>

namespace op {

/// Where results go: a file, or stdout if the path is empty. The file is opened at the first write,
/// so a command that fails earlier leaves it as it was.
class output {
public:
    explicit output(std::string path = {}) : path_(std::move(path)) {}
    output(const output&) = delete;
    output& operator=(const output&) = delete;
    ~output();

    void write(std::string_view text);
    template <typename... Args>
    void print(fmt::format_string<Args...> pattern, Args&&... arguments)
    {
        write(strf(pattern, std::forward<Args>(arguments)...));
    }
    /// Throws if anything could not be written.
    void flush();
    /// Calls `write_results`, flushes, and calls `warn_about_them`. If the reader of a pipe closes it early,
    /// as `head` does, the warnings are still given before SIGPIPE ends the program.
    void write_then_warn(const std::function<void()>& write_results,
                         const std::function<void()>& warn_about_them);

private:
    void open_stream();
    void send_buffer();
    void send(std::string_view bytes);
    void give_pending_warnings();

    std::string path_;
    std::string buffer_;
    FILE* stream_ = nullptr;
    std::function<void()> pending_warnings_;
};

} // namespace op
