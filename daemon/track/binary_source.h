#pragma once

#include "daemon/source/records.h"
#include "libop/model/image.h"
#include "libutil++/os/file.h"

namespace op {

/// The outcome of a search for a mapping's file.
struct found_binary {
    unique_fd file;
    /// Without a file: what identifies the image all the same, and in `problem` why there is none.
    image described;
    bool is_removable = false; ///< an open descriptor could make an unmount fail
    bool is_worth_retrying = false;
};

/// Where the bytes of mapped images come from: the running system (running_binaries), or the files that a
/// recording names (recorded_files). The thread that converts the records uses it.
class binary_source {
public:
    virtual ~binary_source() = default;

    /// Only a file that can be shown to be the mapped one. `mapped_at` is the time in the mapping's record,
    /// if that has just been read.
    virtual found_binary open(const mapping_record& mapped, std::optional<u64> mapped_at) = 0;
    /// The description has the vDSO's `bytes`, or else a `problem`.
    virtual found_binary read_vdso(const mapping_record& mapped) = 0;
    /// If files can be replaced or deleted meanwhile, they are opened as soon as they are mapped, and
    /// compared whenever they are mapped again.
    virtual bool files_can_change() const = 0;
};

} // namespace op
