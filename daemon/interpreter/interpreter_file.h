#pragma once

#include "daemon/interpreter/script_runtime.h"
#include "daemon/system/file_call.h"
#include "daemon/track/process.h"
#include "libutil++/base/hash.h"

#include <tsl/robin_map.h>

namespace op {

/// An executable or a library that holds an interpreter.
struct interpreter_file {
    /// Its `state` is a link address. Nothing for an unknown version or build.
    std::optional<watched_interpreter> known;
    bool suits_ebpf_program = false; ///< it is for x86-64 or AArch64
    // The function that runs bytecode.
    link_address loop_address;
    file_offset loop_offset;
    u64 loop_size = 0;

    bool is_in_loop(file_offset offset) const { return offset - loop_offset < loop_size; }
};

/// Null if the file holds none.
std::shared_ptr<const interpreter_file> examine_interpreter_file(const elf_file& elf);

/// Remembers which sampled images hold an interpreter. Only the thread that drains the rings uses it.
class interpreter_files {
public:
    /// Null if it holds none, or its file has not been read yet.
    std::shared_ptr<const interpreter_file> find(const live_image& image, const process& owner);
    /// Forgets the images that are gone.
    void sweep();

private:
    struct examined_image {
        std::weak_ptr<const live_image> image; ///< keeps its address from being used again
        std::shared_ptr<file_call<std::shared_ptr<const interpreter_file>>> call; ///< until it is done
        std::shared_ptr<const interpreter_file> found;
    };
    tsl::robin_map<u64, examined_image, number_hash> images_; ///< by address
};

} // namespace op
