#pragma once

#include "libutil++/base/text.h"

#include <functional>

namespace op {

/// One command-line flag.
struct option {
    const char* name;  ///< the long form, without its dashes
    char letter;       ///< the short form; 0 for none
    const char* value; ///< what --help calls the value; null if there is none; in brackets if it is optional
    const char* help;  ///< null for a flag that only our own commands give
    std::function<void(const std::string&)> apply; ///< gets the value, or an empty string
};
using option_table = std::vector<option>;

// Common choices for option::apply.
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

/// Splits a flag's value into words, with a shell's quotes. Throws a usage error if there is no word.
strings split_command_line(std::string_view flag, const std::string& text);

struct command_syntax {
    const char* program;
    const char* operands;              ///< what --help shows after the program's name
    bool flags_end_at_command = false; ///< the first operand starts another command, which has its own flags
    char help_letter = '?';
    char usage_letter = 0; ///< 0 for none
};

/// Applies the flags and returns the operands. One table gives parsing and --help.
/// Returns nothing if --help, --usage or --version was answered.
std::optional<strings> parse_options(const command_syntax& syntax, option_table table, int argc,
                                     const char** argv);

} // namespace op
