#include "libutil++/base/status_line.h"

#include "libutil++/base/format.h"

#include <atomic>
#include <cstdio>

namespace op {
namespace {

constexpr std::string_view erase_to_end_of_line = "\033[K";

std::atomic<bool> status_line_is_shown;

void overwrite_terminal_line(std::string_view text)
{
    std::fputs(strf("\r{}{}", text, erase_to_end_of_line).c_str(), stderr);
}

} // namespace

void show_status_line(std::string_view text)
{
    overwrite_terminal_line(text);
    status_line_is_shown = true;
}

void erase_status_line()
{
    const bool was_shown = status_line_is_shown.exchange(false);
    if (was_shown)
        overwrite_terminal_line("");
}

} // namespace op
