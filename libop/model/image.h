#pragma once

#include "libop/model/location.h"
#include "libutil++/elf/fingerprint.h"

namespace op {

/// The values are stored in sessions.
enum class image_kind : u8 {
    file = 0,        ///< offsets are positions in the file
    kernel = 1,      ///< distances from the symbol that `section` names
    module = 2,      ///< distances from the start of `section`, or from the load address if that is empty
    bpf = 3,         ///< distances from the start of the program that `section` names
    vdso = 4,        ///< positions in `bytes`
    vectors = 5,     ///< positions in ARM's vector page
    anonymous = 6,   ///< locations are a `jit_address`
    unknown = 7,     ///< code that cannot be placed; `problem` says why
    truncated = 8,   ///< not code: the root of stacks that end early; locations are a `stack_end`
    interpreted = 9, ///< the functions of a program in an interpreter; locations are a `script_line`
};

constexpr image_kind last_image_kind = image_kind::interpreted;

inline constexpr const char* kallsyms_image_name = "/proc/kallsyms";
inline constexpr const char* no_vmlinux_image_name = "no-vmlinux";
inline constexpr const char* truncated_image_name = "[truncated]";
/// Images of the kind `unknown` with this name hold the waits whose stack was not recorded.
inline constexpr const char* no_stack_image_name = "(no stack)";

/// What samples are counted against.
struct image {
    image_kind kind = image_kind::file;
    std::string name;
    std::string section;
    fingerprint content;
    u64 instance = 0; ///< tells apart images whose content says too little, such as two processes' JIT code
    u16 machine = 0;  ///< ELF's e_machine
    load_segments segments;
    /// Of the file. With the times and the inode, it spares a report from hashing a file that is untouched.
    u64 size = 0;
    i64 mtime = 0, ctime = 0;
    u64 inode = 0;
    std::string bytes; ///< of the vDSO, which no file holds
    i32 tgid = 0;      ///< anonymous memory: its process, and the bounds of its sampled mappings
    runtime_address low, high;
    std::string problem; ///< what kept the collector from naming or keeping this image, and the cure
    /// JIT code whose perf map or jitdump not everybody may read. Its names and code are stored for the
    /// session's owner alone.
    bool is_private = false;

    bool operator==(const image&) const = default;
    /// Equal for the same bytes under any name.
    u64 content_key() const;
    /// Equal for images whose offsets may be added up.
    u64 key() const;
    bool is_kernel_code() const
    {
        return kind == image_kind::kernel || kind == image_kind::module || kind == image_kind::bpf;
    }
    /// Takes over what a later description of the same image adds.
    void update(const image& later);
};

/// Whether a path is where a package manager keeps programs, so that the file can be expected to stay.
bool is_system_path(std::string_view path);

} // namespace op
