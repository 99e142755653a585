#include "daemon/track/binary_source.h"

#include "daemon/track/mapped_file.h"

namespace op {

found_binary unopened_binary(const mapping_record& mapped, std::string problem, bool is_worth_retrying)
{
    return {.described = {.name = std::string(without_deleted(mapped.name)),
                          .content = {std::string(mapped.build_id)},
                          .instance = instance_of_inode(mapped),
                          .problem = std::move(problem)},
            .is_worth_retrying = is_worth_retrying};
}

} // namespace op
