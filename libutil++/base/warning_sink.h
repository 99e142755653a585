#pragma once

#include <string>
#include <string_view>

namespace op {

/// Takes the lines of warn() in place of stderr.
class warning_sink {
public:
    /// Called on any thread, one call at a time. It must neither wait nor warn.
    virtual void receive(std::string_view line) = 0;

protected:
    ~warning_sink() = default;
};

/// Null sends them to stderr again.
void divert_warnings(warning_sink* sink);

/// The line that warn() makes of a text.
std::string warning_line(std::string_view text);

} // namespace op
