#define FMT_HEADER_ONLY
#include "libutil++/base/format.h"

#include <fmt/format.h>

namespace op {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments)
{
    return fmt::vformat(pattern, arguments);
}

} // namespace op
