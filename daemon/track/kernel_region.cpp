#include "daemon/track/kernel_region.h"

namespace op {

kernel_namer names_between(std::shared_ptr<const kallsyms_table> table, u64 base, u64 end)
{
    return [table = std::move(table), base, end](file_offset offset) {
        std::optional<symbol> function = table->find(base + offset.value, base, end);
        if (function)
            function->start.value -= base;
        return function;
    };
}

} // namespace op
