#pragma once

#include "libutil++/format.h"

#include <cstdio>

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

private:
    void pass_on();

    std::string path_, held_;
    FILE* stream_ = nullptr;
};

} // namespace op
