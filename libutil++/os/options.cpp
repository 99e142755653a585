#include "libutil++/os/options.h"

#include "libutil++/base/error.h"

#include <cstdlib>
#include <memory>

#include <popt.h>

namespace op {

std::optional<strings> parse_options(const command_syntax& syntax, option_table table, int argc,
                                     const char** argv)
{
    std::unique_ptr<poptContext_s, decltype(&poptFreeContext)> parser(nullptr, poptFreeContext);
    bool answered = false;
    table.push_back({"help", syntax.help_letter, nullptr, "show this help", [&](auto&) {
                         poptPrintHelp(parser.get(), stdout, 0);
                         answered = true;
                     }});
    table.push_back({"usage", syntax.usage_letter, nullptr, "list the flags in brief", [&](auto&) {
                         poptPrintUsage(parser.get(), stdout, 0);
                         answered = true;
                     }});
    table.push_back({"version", 'v', nullptr, "show the version", [&](auto&) {
                         std::printf("%s: opsuite %s\n", syntax.program, OPSUITE_VERSION);
                         answered = true;
                     }});

    // popt takes the next word for an optional value. Such a flag is split in two: the bare form is in the
    // table, and "--flag=value" is rewritten to a hidden twin.
    std::vector<poptOption> entries;
    strings words(argv, argv + argc);
    std::vector<std::unique_ptr<std::string>> twins;
    for (size_t i = 0; i < table.size(); ++i) {
        const option& o = table[i];
        const int code = static_cast<int>(i) + 1;
        const bool optional = o.value && o.value[0] == '[';
        const bool takes_value = o.value && !optional;
        entries.push_back({o.name, o.letter, takes_value ? POPT_ARG_STRING : POPT_ARG_NONE, nullptr, code,
                           o.help, takes_value ? o.value : nullptr});
        if (!optional)
            continue;
        twins.push_back(std::make_unique<std::string>(strf("{}-with", o.name)));
        entries.push_back({twins.back()->c_str(), 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, nullptr, code,
                           nullptr, nullptr});
        for (std::string& word : words)
            if (word.starts_with(strf("--{}=", o.name)))
                word.insert(word.find('='), "-with");
    }
    entries.push_back({});
    std::vector<const char*> pointers;
    for (const std::string& word : words)
        pointers.push_back(word.c_str());
    pointers.push_back(nullptr);

    const unsigned flags =
        POPT_CONTEXT_NO_EXEC | (syntax.flags_end_at_command ? POPT_CONTEXT_POSIXMEHARDER : 0);
    parser.reset(poptGetContext(syntax.program, argc, pointers.data(), entries.data(), flags));
    poptSetOtherOptionHelp(parser.get(), syntax.operands);
    for (int code = 0; (code = poptGetNextOpt(parser.get())) != -1;) {
        if (code < 0)
            fail_usage("{}: {}; see {} --help", poptBadOption(parser.get(), 0), poptStrerror(code),
                       syntax.program);
        const std::unique_ptr<char, decltype(&std::free)> value(poptGetOptArg(parser.get()), std::free);
        table[static_cast<size_t>(code) - 1].apply(value ? value.get() : "");
        if (answered)
            return std::nullopt;
    }
    strings operands;
    while (const char* operand = poptGetArg(parser.get()))
        operands.emplace_back(operand);
    if (syntax.flags_end_at_command) // the command's own words, without the rewriting above
        operands.assign(argv + argc - operands.size(), argv + argc);
    return operands;
}

} // namespace op
