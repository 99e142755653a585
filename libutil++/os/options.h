#pragma once

#include "libutil++/base/text.h"

#include <functional>

namespace op {

struct option {
    const char* name;
    char letter;       ///< 0 for none
    const char* value; ///< its name in --help; null for a flag; in brackets if it may be left out
    const char* help;
    std::function<void(const std::string&)> apply;
};
using option_table = std::vector<option>;

inline auto set_flag(bool& flag, bool to = true)
{
    return [&flag, to](const std::string&) { flag = to; };
}
inline auto set_text(std::string& text)
{
    return [&text](const std::string& value) { text = value; };
}
inline auto add_to_list(strings& list)
{
    return [&list](const std::string& value) { append_list(list, value); };
}
inline void ignore_option(const std::string&) {}

struct command_syntax {
    const char* program;
    const char* operands;
    bool flags_end_at_command = false;
    char help_letter = '?';
    char usage_letter = 0;
};

/// Applies the flags and returns the operands. One table gives parsing and --help.
/// Returns nothing if --help, --usage or --version was answered.
std::optional<strings> parse_options(const command_syntax& syntax, option_table table, int argc,
                                     const char** argv);

} // namespace op
