#pragma once

#include "daemon/unwind/loaded_part.h"

#include <map>

namespace op {

/// The blocks of an image's file that the unwinder has needed: of its tables, and of its code. A missing one
/// is read by a file call. They are large enough that such calls are rare.
class file_blocks {
public:
    static constexpr size_t block_size = 32 << 10;

    /// Up to `size` bytes; fewer at the end of the file. Nothing if a block is missing and cannot be read
    /// now, as when `file` is null.
    std::optional<std::string> read(const shared_file& file, file_offset offset, size_t size);

    /// In bytes.
    u64 memory() const { return memory_; }
    void clear();
    void allow_retry() { next_.allow_retry(); }

private:
    struct block {
        u64 number;
        std::string bytes;
    };
    const std::string* find(const shared_file& file, u64 number);
    void keep(block* arrived);

    std::map<u64, std::string> blocks_; ///< by number
    u64 memory_ = 0;
    loaded_part<block> next_;
};

} // namespace op
