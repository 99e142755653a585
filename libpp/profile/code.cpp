#include "libpp/profile/code.h"

namespace op {

void binary::count_without_line(const function& holder, const source_line& where, u64 count)
{
    if (where.line != 0)
        return;
    if (holder.is_stub)
        in_stubs += count;
    else if (!where.file.empty())
        on_line_zero += count;
    else
        undescribed += count;
}

sampled_source sampled_source_of(u32 binary, const source_frame& level)
{
    return {binary, level.where.file, level.record ? *level.record : source_record{level.where.file}};
}

} // namespace op
