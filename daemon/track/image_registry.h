#pragma once

#include "daemon/system/system_view.h"
#include "daemon/track/file_holder.h"
#include "daemon/track/mapped_file.h"
#include "libutil++/base/hash.h"

#include <unordered_map>

namespace op {

/// For an import: finds the file of a recorded mapping, and fills in what is known of its content.
/// For the vDSO, an `instance` other than 0 says that the recording was made under the running kernel.
using recorded_file_finder = std::function<unique_fd(const mapping_record&, image&)>;

/// Completes the image of a vDSO from its bytes, which `elf` has parsed.
void use_as_vdso(live_image& image, const elf_file& elf, const std::string& bytes);

/// Turns mappings into images, so that each version of each file is opened once.
class image_registry {
public:
    image_registry(system_view system, const file_holder::policy& holding, recorded_file_finder finder = {});

    /// Null for anonymous memory. `mapped_at` is the wall-clock time of the mapping; the file is then opened
    /// at once, since its program may be short-lived. With 0 it is opened only if it is sampled.
    image_pointer image_for(const mapping_record& m, i64 mapped_at, u64 pass);
    /// Completes an image that awaits opening, through a process that maps it.
    void open_late(live_image& image, i32 task, runtime_address start, runtime_address end);
    /// Closes files that nothing maps any more, except those that `keep` wants.
    void forget_unmapped(const std::function<bool(const live_image&)>& keep);
    void end_pass() { files_.end_pass(); }
    void begin_interval() { files_.begin_interval(); }
    /// Drops the unwind tables that were used longest ago, until the rest fit.
    void trim_unwind_tables(u64 most_bytes);

private:
    using key = std::tuple<u64, u64, std::string>; ///< device, inode and name
    struct key_hash {
        size_t operator()(const key& k) const
        {
            return static_cast<size_t>(hash_bytes(std::get<2>(k), std::get<0>(k) ^ std::get<1>(k)));
        }
    };
    image_pointer special_image(const mapping_record& m);
    opened_mapping find_file(live_image& image, const mapping_record& m);
    bool is_still(live_image& image, const mapping_record& m);
    void open_file(live_image& image, const mapping_record& m, i64 mapped_at);
    void open_vdso(live_image& image, i32 task, runtime_address start, runtime_address end) const;

    system_view system_;
    file_holder files_;
    recorded_file_finder finder_;
    std::unordered_map<key, image_pointer, key_hash> images_;
};

} // namespace op
