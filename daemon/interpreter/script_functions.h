#pragma once

#include "daemon/interpreter/script_sources.h"

#include <unordered_map>

namespace op {

/// The functions that the eBPF program has described, and the images in which they are counted: one for each
/// source file. Only the thread that drains the rings uses it.
///
/// Programs make functions without end. So when the known ones take 4 MB, they are set aside, and serve only
/// for records that are on their way, while the program describes anew those that are still sampled.
class script_functions {
public:
    explicit script_functions(const system_view& system) : system_(system), current_{script_sources(system)}
    {
    }

    /// True if all functions must now be described again.
    bool add(described_function described);
    /// Nothing for an unknown function, and a place without an image for one that stacks leave out. The image
    /// lives at least until the next add().
    std::optional<code_place> place_of(const script_frame& frame, const process& owner);

private:
    struct known_function {
        described_function described;
        /// From its first sample on. Many are described only because they run beside the profiled job.
        const live_image* image = nullptr;
        u32 number = 0;
    };
    struct source_image {
        image_pointer image;
        std::shared_ptr<std::unordered_map<u32, saved_symbol>> symbols; ///< by the function's number
    };
    struct generation {
        script_sources sources;
        std::unordered_map<u64, known_function> functions; ///< by id
        std::map<std::string, source_image> images;        ///< by path
        size_t memory = 0;

        void place(known_function& function, const process& owner, const system_view& system);
    };

    system_view system_;
    generation current_;
    std::optional<generation> set_aside_;
};

} // namespace op
