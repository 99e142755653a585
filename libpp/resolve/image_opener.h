#pragma once

#include "libop/model/recording_info.h"
#include "libop/model/sample_counts.h"
#include "libpp/resolve/binary_finder.h"
#include "libutil++/bfd/op_bfd.h"

namespace op {

/// An image with whatever describes it, and the story of the search.
struct opened_image {
    std::unique_ptr<op_bfd> source; ///< null if nothing does
    std::string binary_path, debug_path;
    std::string symbols_from; ///< empty if there are none
    std::string lines_from;   ///< empty until lines were wanted and found
    std::string why_unnamed;  ///< the cause and the cure, for samples that get no name
    std::string why_no_lines;
    std::string missing_debug_file; ///< which one was sought in vain, or was stale
    strings searched;
    bool lacks_file = false;
    bool holds_stubs = false; ///< it is a section that the kernel fills when it loads a module
};

/// Chooses each image's symbol source. Files stay open for later reports of the same run.
class image_opener {
public:
    explicit image_opener(search_places places) : finder_(std::move(places)) {}

    /// Kernel code has its names in the session; its file is sought only with `wants_files`, for lines and
    /// code.
    std::shared_ptr<opened_image> open(const image_samples& sampled, const recording_info& recording,
                                       bool wants_files);
    binary_finder& finder() { return finder_; }

private:
    void open_file(opened_image& opened, const image& wanted, const recording_info& recording);
    void open_found(opened_image& opened, const image& wanted, named_file binary);
    void open_kallsyms_text(opened_image& opened, const image_samples& sampled);

    binary_finder finder_;
    std::map<u64, std::shared_ptr<opened_image>> files_;
};

} // namespace op
