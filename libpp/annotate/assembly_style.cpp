#include "libpp/annotate/assembly_style.h"

#include "libutil++/base/error.h"

namespace op {
namespace {

/// Flags that ask for what the listing does anyway.
bool is_implied_objdump_flag(std::string_view flag)
{
    return flag == "-d" || flag == "-w" || flag == "--wide" || flag == "-C" || flag == "--demangle";
}

} // namespace

assembly_style parse_objdump_parameters(const strings& parameters)
{
    constexpr std::string_view short_prefix = "-M";
    constexpr std::string_view long_prefix = "--disassembler-options=";
    assembly_style style;
    strings options;
    const std::string all = join(parameters, " ");
    std::string_view rest = all;
    for (std::string_view flag = take_word(rest); !flag.empty(); flag = take_word(rest)) {
        if (flag == "-M" || flag == "--disassembler-options")
            options.emplace_back(take_word(rest));
        else if (flag.starts_with(short_prefix))
            options.emplace_back(flag.substr(short_prefix.size()));
        else if (flag.starts_with(long_prefix))
            options.emplace_back(flag.substr(long_prefix.size()));
        else if (flag == "--show-raw-insn")
            style.raw_bytes = true;
        else if (flag == "--no-show-raw-insn")
            style.raw_bytes = false;
        else if (flag == "-l" || flag == "--line-numbers")
            style.line_numbers = true;
        else if (!is_implied_objdump_flag(flag))
            fail_usage("--objdump-params: {} cannot be honoured, since no objdump is run; -M, -l and "
                       "--show-raw-insn can",
                       flag);
    }
    style.disassembler_options = join(options, ",");
    return style;
}

} // namespace op
