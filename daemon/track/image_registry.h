#pragma once

#include "daemon/track/binary_source.h"
#include "daemon/track/file_holder.h"
#include "libutil++/base/hash.h"
#include "libutil++/elf/zip_archive.h"

#include <unordered_map>

namespace op {

/// Turns mappings into images, so that each version of each file is opened once. It alone opens their files,
/// and its file_holder closes them. Only the thread that drains the rings uses it.
class image_registry {
public:
    /// `binaries` must outlive the registry.
    image_registry(binary_source& binaries, const file_holder::policy& holding);

    /// Null for anonymous memory. `mapped_at` is the time in the mapping's record. A mapping that was read
    /// from /proc has none, and its file is opened only if it is sampled.
    image_pointer image_for(const mapping_record& mapped, std::optional<u64> mapped_at);
    /// A library that was mapped from inside a zip archive.
    struct mapped_member {
        image_pointer image;
        runtime_address start, end;
        u64 bias; ///< run-time address minus offset in the library
    };
    /// `file` is what image_for() gave for the mapping. None unless it is such an archive.
    std::vector<mapped_member> members_mapped(const image_pointer& file, const mapping_record& mapped);
    /// Opens an image's file now, through a task that maps it at these addresses.
    void open_through(const live_image& image, i32 task, runtime_address start, runtime_address end);

    /// Takes the files that have been opened since their calls were given up.
    void begin_pass();
    /// Gives those calls one more chance, as this thread's file_patience allows.
    void wait_for_late_files();
    void end_pass() { holder_.end_pass(); }
    /// Forgets the images that nothing maps any more. `first_sample` is the number of the interval's first.
    void end_interval(u64 first_sample);

private:
    struct key {
        u64 device, inode;
        std::string name;

        bool operator==(const key&) const = default;
    };
    struct key_hash {
        size_t operator()(const key& k) const
        {
            return static_cast<size_t>(hash_bytes(k.name, k.device ^ k.inode));
        }
    };
    struct known_image {
        image_pointer image;
        /// The last pass in which it proved to be what its key's mappings hold. 0 has it checked again.
        u64 confirmed_in_pass = 0;
    };
    /// The opening of an image's file, which took longer than a pass could wait.
    struct late_file {
        std::weak_ptr<const live_image> image;
        i32 task; ///< through which it is sought
        file_call<found_binary> call;
    };

    /// What is known of a file that may be an archive.
    struct known_archive {
        std::map<byte_range, std::vector<zip_member>> members_by_part; ///< by the part that was mapped
        std::map<byte_range, image_pointer> images;                    ///< by the member's bytes
    };

    // Which image a mapping holds: image_registry.cpp.
    image_pointer kernel_page_image(const mapping_record& mapped);
    known_image& known_vdso(const mapping_record& mapped);
    image_pointer vdso_image(const mapping_record& mapped);
    known_image& file_image(const mapping_record& mapped);
    bool still_holds(const live_image& image, const mapping_record& mapped);
    void forget_unmapped(const std::function<bool(const live_image&)>& is_kept);

    // Opening its file: image_registry_files.cpp.
    bool has_room_for_a_file();
    found_binary find_binary(const live_image& image, const mapping_record& mapped,
                             std::optional<u64> mapped_at);
    void use_binary(const live_image& image, found_binary found);
    void open_file(const live_image& image, const mapping_record& mapped, std::optional<u64> mapped_at);
    void open_vdso(const live_image& image, const mapping_record& mapped);

    // Libraries in archives: image_registry_archives.cpp.
    const std::vector<zip_member>* members_within(const live_image& archive, known_archive& known,
                                                  const mapping_record& mapped);
    image_pointer member_image(const live_image& archive, known_archive& known, const zip_member& member);

    binary_source& binaries_;
    file_holder holder_;
    std::unordered_map<key, known_image, key_hash> images_;
    std::map<const live_image*, late_file> late_files_;
    std::map<std::weak_ptr<const live_image>, known_archive, std::owner_less<>> archives_;
    u64 pass_ = 1; ///< a file is compared with its image once in each pass
};

} // namespace op
