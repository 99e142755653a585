#include "libop/model/image.h"

#include "libutil++/base/bytes.h"
#include "libutil++/base/hash.h"

#include <algorithm>

namespace op {

u64 image::content_key() const
{
    byte_writer out;
    out.put(kind)
        .string(content.build_id)
        .put(content.code)
        .put(content.names)
        .put(content.lines)
        .put(instance);
    return hash_bytes(out.data);
}

u64 image::key() const
{
    return hash_bytes(section, hash_bytes(name, content_key()));
}

void image::update(const image& later)
{
    const bool has_bounds = high.value != 0, later_has_bounds = later.high.value != 0;
    if (later_has_bounds)
        low = has_bounds ? std::min(low, later.low) : later.low;
    high = std::max(high, later.high);
    if (!later.problem.empty())
        problem = later.problem;
    is_private = is_private || later.is_private;
}

bool is_system_path(std::string_view path)
{
    for (const std::string_view place :
         {"/usr/", "/bin/", "/sbin/", "/lib/", "/lib32/", "/lib64/", "/nix/store/"})
        if (path.starts_with(place))
            return !path.starts_with("/usr/local/") && !path.starts_with("/usr/src/");
    return false;
}

} // namespace op
