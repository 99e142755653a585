#include "libpp/profile/code.h"

namespace op {

void binary::count_gaps(const function& holder, const source_line& where, u32 klass, const tally& amount)
{
    if (!holder.found)
        add_in_class(unnamed, klass, amount);
    if (where.line != 0)
        return;
    if (holder.is_stub)
        add_in_class(in_stubs, klass, amount);
    else if (!where.file.empty())
        add_in_class(on_line_zero, klass, amount);
    else
        add_in_class(undescribed, klass, amount);
}

sampled_source sampled_source_of(u32 binary, const source_frame& level)
{
    return {binary, level.where.file, level.record ? *level.record : source_record{level.where.file}};
}

} // namespace op
