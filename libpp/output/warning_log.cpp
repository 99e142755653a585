#include "libpp/output/warning_log.h"

#include "libutil++/base/status_line.h"

#include <cstdio>

namespace op {

void warning_log::receive(std::string_view line)
{
    erase_status_line();
    std::fwrite(line.data(), 1, line.size(), stderr);

    take_until(line, ':');
    const std::string text(trim(line));
    if (std::ranges::find(texts_, text) == texts_.end())
        texts_.push_back(text);
}

} // namespace op
