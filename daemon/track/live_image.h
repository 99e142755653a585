#pragma once

#include "daemon/track/image_file.h"
#include "libop/model/image.h"
#include "libutil++/symbols/symbol.h"

#include <functional>

namespace op {

/// Gives the function at an offset in a kernel image. The function's start is an offset too.
using kernel_namer = std::function<std::optional<symbol>(file_offset)>;
/// Gives a script's function by the number in a `script_line` of its image.
using script_namer = std::function<const saved_symbol&(u32)>;

/// An image while it can be sampled. It never changes: a stage that remembers something about an image keeps
/// that in a table of its own. Only the thread that drains the rings uses it.
struct live_image : std::enable_shared_from_this<live_image> {
    explicit live_image(image description, kernel_namer namer = {})
        : described(std::move(description)), name_at(std::move(namer))
    {
    }
    live_image(image description, script_namer namer)
        : described(std::move(description)), script_function(std::move(namer))
    {
    }
    live_image(image description, std::unique_ptr<image_file> its_file)
        : described(std::move(description)), file(std::move(its_file))
    {
    }

    /// What was known when it was mapped.
    const image described;
    /// Set for kernel code that has names, which must be saved with the samples.
    const kernel_namer name_at;
    /// Set for a script's source file, whose names must be saved too.
    const script_namer script_function;
    /// Set for a mapped file and the vDSO.
    const std::unique_ptr<image_file> file;
};
using image_pointer = std::shared_ptr<const live_image>;

/// An image that stands for code without a name, and says why.
inline image_pointer unknown_image(std::string name, std::string problem)
{
    image described{image_kind::unknown, std::move(name)};
    described.problem = std::move(problem);
    return std::make_shared<live_image>(std::move(described));
}

/// A place in a live image.
struct code_place {
    const live_image* image = nullptr;
    location where;
    /// Of a frame in an unwound stack; 0 if it is not known. It tells which native frame runs a script's
    /// frames.
    runtime_address stack_pointer{};
};

} // namespace op
