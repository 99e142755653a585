#define FMT_HEADER_ONLY
// We format nothing by locale, and no long double. The C++ library's locales would add 300 KB to a static
// command.
#define FMT_STATIC_THOUSANDS_SEPARATOR ','
#define FMT_USE_LONG_DOUBLE 0
#include "libutil++/base/format.h"

#include <fmt/format.h>

namespace op {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments)
{
    return fmt::vformat(pattern, arguments);
}

} // namespace op
