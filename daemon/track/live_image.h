#pragma once

#include "daemon/track/file_reference.h"
#include "libop/model/image.h"
#include "libutil++/symbols/symbol.h"

namespace op {

class unwind_table;

/// An image while it can be sampled. A file's content is hashed later, off the thread that drains the rings.
struct live_image : std::enable_shared_from_this<live_image> {
    explicit live_image(image description) : described(std::move(description)) {}

    image described;
    file_reference file;
    bool awaits_open = false;   ///< a file that is opened when it is first sampled
    bool may_be_closed = false; ///< its file is not open all the time; see file_holder
    u64 device = 0, inode = 0;  ///< as the mapping gave them
    u64 checked_in_pass = 0;
    std::function<std::optional<symbol>(file_offset)> name_at; ///< for kernel code
    std::shared_ptr<unwind_table> unwind;
    u64 unwound_in_pass = 0;
    bool unwound_without_file = false; ///< `unwind` may have cached rules that it could not read the code for

    u64 numbered_in = 0; ///< the interval for which `number` holds
    u32 number = 0;
    u64 last_sample = 0;
    u64 hits_in_interval = 0;
    std::optional<bool> passes_filter;
};
using image_pointer = std::shared_ptr<live_image>;

/// An image that stands for code without a name, and says why.
inline image_pointer unknown_image(std::string name, std::string problem)
{
    image described{image_kind::unknown, std::move(name)};
    described.problem = std::move(problem);
    return std::make_shared<live_image>(std::move(described));
}

/// A place in a live image.
struct code_place {
    live_image* image = nullptr;
    location where;
};

} // namespace op
