#pragma once

#include "libop/model/recording_info.h"
#include "libop/model/sample_counts.h"
#include "libpp/resolve/binary_finder.h"
#include "libpp/resolve/opened_image.h"

namespace op {

/// Chooses where each image's names come from: an ELF file, or symbols that the session saved. Files stay
/// open for later reports of the same run. The opener must outlive every use of what it opened.
class image_opener {
public:
    explicit image_opener(search_places places) : finder_(std::move(places)) {}

    /// Never null. A session holds the names of kernel code, so a vmlinux or .ko is normally sought only with
    /// `wants_files`, which asks for lines or code.
    std::shared_ptr<opened_image> open(const image_samples& sampled, const recording_info& recording,
                                       bool wants_files);
    /// If more than `most_open` files are open, closes those that no profile uses.
    void close_unused(size_t most_open);
    binary_finder& finder() { return finder_; }

private:
    std::shared_ptr<opened_image> open_file(const image& wanted, const recording_info& recording);

    binary_finder finder_;
    std::map<u64, std::shared_ptr<opened_image>> files_; ///< by image::key()
};

} // namespace op
