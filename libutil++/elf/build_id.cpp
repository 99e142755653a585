#include "libutil++/elf/build_id.h"

#include <string>

namespace op {

bool is_same_build_id(std::string_view recorded, std::string_view found)
{
    if (recorded.size() != perf_build_id_size || found.empty())
        return recorded == found;
    std::string as_perf_stores_it(found);
    as_perf_stores_it.resize(perf_build_id_size);
    return recorded == as_perf_stores_it;
}

} // namespace op
