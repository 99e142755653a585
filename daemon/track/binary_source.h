#pragma once

#include "daemon/source/records.h"
#include "daemon/system/file_call.h"
#include "daemon/system/program_file.h"
#include "libop/model/image.h"

namespace op {

/// The outcome of a search for a mapping's file.
struct found_binary {
    shared_file file;
    /// Without a file: what identifies the image all the same, and in `problem` why there is none.
    image described;
    bool is_removable = false; ///< an open descriptor could make an unmount fail
    bool is_worth_retrying = false;
};

/// For a mapping whose file was not opened, so that its inode must stand for its content.
found_binary unopened_binary(const mapping_record& mapped, std::string problem, bool is_worth_retrying);

/// Where the bytes of mapped images come from: the running system (running_binaries), or the files that a
/// recording names (recorded_files). The thread that converts the records uses it.
class binary_source {
public:
    virtual ~binary_source() = default;

    /// Gives only a file that can be shown to be the mapped one. `mapped_at` is the time in the mapping's
    /// record, if that has just been read.
    virtual file_call<found_binary> start_opening(const mapping_record& mapped,
                                                  std::optional<u64> mapped_at) = 0;
    /// The description has the vDSO's `bytes`, or else a `problem`.
    virtual found_binary read_vdso(const mapping_record& mapped) = 0;
    /// If files can be replaced or deleted meanwhile, they are opened as soon as they are mapped, and
    /// compared whenever they are mapped again.
    virtual bool files_can_change() const = 0;
};

} // namespace op
