#include "libutil++/os/options.h"

#include "libutil++/base/error.h"

#include <cstdlib>
#include <deque>
#include <memory>

#include <popt.h>

namespace op {
namespace {

// For an optional value, popt would take the next word, which may be an operand. So such a flag becomes two:
// "--flag", which takes no value, and a hidden "--flag-with", to which "--flag=value" is rewritten.
constexpr std::string_view hidden_flag_suffix = "-with";

bool has_optional_value(const option& flag)
{
    return flag.value && flag.value[0] == '[';
}

bool takes_path(const option& flag)
{
    const std::string_view value = flag.value ? flag.value : "";
    return value == "DIR" || value == "FILE";
}

/// An option_table in popt's form. popt returns a flag's position in the table plus 1, since it reserves 0.
class popt_table {
public:
    explicit popt_table(const option_table& table)
    {
        int code = 1;
        for (const option& flag : table) {
            add(flag, code);
            ++code;
        }
        entries_.push_back({}); // marks the end
    }
    const poptOption* entries() const { return entries_.data(); }

private:
    void add(const option& flag, int code)
    {
        poptOption entry{.longName = flag.name,
                         .shortName = flag.letter,
                         .argInfo = POPT_ARG_NONE,
                         .val = code,
                         .descrip = flag.help};
        if (flag.value && !has_optional_value(flag)) {
            entry.argInfo = POPT_ARG_STRING;
            entry.argDescrip = flag.value;
        }
        if (!flag.help)
            entry.argInfo |= POPT_ARGFLAG_DOC_HIDDEN;
        entries_.push_back(entry);
        if (has_optional_value(flag)) {
            const std::string& name = hidden_names_.emplace_back(strf("{}{}", flag.name, hidden_flag_suffix));
            entries_.push_back({.longName = name.c_str(),
                                .argInfo = POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN,
                                .val = code});
        }
    }

    std::vector<poptOption> entries_;
    std::deque<std::string> hidden_names_; ///< `entries_` points into these
};

strings with_optional_values_rewritten(strings words, const option_table& table)
{
    for (const option& flag : table) {
        if (!has_optional_value(flag))
            continue;
        const std::string with_value = strf("--{}=", flag.name);
        for (std::string& word : words)
            if (word.starts_with(with_value))
                word.insert(word.find('='), hidden_flag_suffix);
    }
    return words;
}

/// Applies the next flag. False if there are no more.
bool apply_next_flag(poptContext parser, const option_table& table, const char* program)
{
    constexpr int no_more_flags = -1;
    const int code = poptGetNextOpt(parser);
    if (code == no_more_flags)
        return false;
    if (code < 0)
        fail_usage("{}: {}; see {} --help", poptBadOption(parser, 0), poptStrerror(code), program);
    const std::unique_ptr<char, decltype(&std::free)> value(poptGetOptArg(parser), std::free);
    const std::string text = value ? value.get() : "";
    const option& flag = table[static_cast<size_t>(code) - 1];
    // An empty path comes from an unset shell variable, and must not pass for the working folder or a
    // default.
    if (takes_path(flag) && trim(text).empty())
        fail_usage("--{} needs a value; see {} --help", flag.name, program);
    flag.apply(text);
    return true;
}

} // namespace

strings split_command_line(std::string_view flag, const std::string& text)
{
    int count = 0;
    const char** words = nullptr;
    if (poptParseArgvString(text.c_str(), &count, &words) != 0 || count == 0)
        fail_usage("{}: '{}' is not a command; check its quotes", flag, text);
    const std::unique_ptr<void, decltype(&std::free)> owner(static_cast<void*>(words), std::free);
    return {words, words + count};
}

std::optional<strings> parse_options(const command_syntax& syntax, option_table table, int argc,
                                     const char** argv)
{
    std::unique_ptr<poptContext_s, decltype(&poptFreeContext)> parser(nullptr, poptFreeContext);
    bool is_answered = false;
    const auto show_help = [&](const std::string&) {
        poptPrintHelp(parser.get(), stdout, 0);
        is_answered = true;
    };
    const auto show_usage = [&](const std::string&) {
        poptPrintUsage(parser.get(), stdout, 0);
        is_answered = true;
    };
    const auto show_version = [&](const std::string&) {
        std::printf("%s: opsuite %s\n", syntax.program, OPSUITE_VERSION);
        is_answered = true;
    };
    table.push_back({"help", syntax.help_letter, nullptr, "show this help", show_help});
    table.push_back({"usage", syntax.usage_letter, nullptr, "list the flags in brief", show_usage});
    table.push_back({"version", 'v', nullptr, "show the version", show_version});

    const popt_table flags(table);
    const strings words = with_optional_values_rewritten(strings(argv, argv + argc), table);
    std::vector<const char*> rewritten_argv;
    for (const std::string& word : words)
        rewritten_argv.push_back(word.c_str());
    rewritten_argv.push_back(nullptr);

    unsigned mode = POPT_CONTEXT_NO_EXEC;
    if (syntax.flags_end_at_command)
        mode |= POPT_CONTEXT_POSIXMEHARDER;
    parser.reset(poptGetContext(syntax.program, argc, rewritten_argv.data(), flags.entries(), mode));
    poptSetOtherOptionHelp(parser.get(), syntax.operands);
    while (apply_next_flag(parser.get(), table, syntax.program))
        if (is_answered)
            return std::nullopt;

    strings operands;
    while (const char* operand = poptGetArg(parser.get()))
        operands.emplace_back(operand);
    if (syntax.flags_end_at_command) // the other command must get its words as they were typed
        operands.assign(argv + argc - operands.size(), argv + argc);
    return operands;
}

} // namespace op
