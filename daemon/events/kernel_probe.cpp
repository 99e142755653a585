#include "daemon/events/kernel_probe.h"

#include "libutil++/base/name_suggester.h"
#include "libutil++/symbols/kallsyms.h"

namespace op {

std::string explain_refused_kernel_probe(const system_view& system, const std::string& function)
{
    size_t namesakes = 0;
    name_suggester suggester(function);
    const auto look_at = [&](std::string_view text) {
        const std::optional<kallsyms_line> line = parse_kallsyms_line(text);
        const bool is_code = line && std::string_view("tTwW").find(line->type) != std::string_view::npos;
        if (!is_code || line->name.starts_with("__pfx_")) // padding before a function
            return;
        if (line->name == function)
            ++namesakes;
        suggester.consider(line->name);
    };
    if (const unique_fd file = open_regular(system.path("/proc/kallsyms")))
        read_lines(file.get(), "/proc/kallsyms", look_at);

    if (namesakes > 1)
        return strf("the kernel has {} functions of that name; probe one that calls it", namesakes);
    if (namesakes == 1)
        return "the kernel allows no probe in that function; probe one that calls it";
    const strings nearest = suggester.nearest();
    return strf("the kernel has no such function; {}", nearest.empty()
                                                           ? "/proc/kallsyms lists its functions"
                                                           : "near names are " + join(nearest, ", "));
}

} // namespace op
