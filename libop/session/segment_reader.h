#pragma once

#include "libop/session/block.h"
#include "libop/session/records.h"
#include "libutil++/os/folder.h"

namespace op {

/// Reads one segment. Damage is never thrown: it is described in the list given, and the rest is read.
class segment_reader {
public:
    /// `fallback` stands in for a damaged header, if it is what the segment was recorded with.
    segment_reader(const folder& session, const segment_entry& entry, const recording_info& fallback,
                   strings& damage);

    const segment_header& header() const { return header_; }
    /// The intact ones, by number.
    const std::map<u32, interval_record>& intervals() const { return intervals_; }

    struct destination {
        sample_set* samples = nullptr; ///< null to skip the interval
        u32 recording = 0;
        u32 period = 0;
    };
    /// Adds each interval to the set that `choose` names. An interval whose time is lost has no record.
    void read(const std::function<destination(const interval_record*)>& choose);

private:
    std::string load(const folder& place, const std::string& name, std::optional<u64> committed);
    void for_each_block(const std::string& path, std::string_view bytes,
                        const std::function<void(const block&)>& use);
    const destination& destination_of(u32 interval) const;
    u32 context_number(const destination& to, context stored) const;
    u64 read_image(const folder& images, const std::string& name);
    void read_stacks();
    std::optional<u64> committed_length(const std::string& path) const;

    std::optional<folder> segment_;
    segment_entry entry_;
    strings& damage_;
    segment_header header_;
    std::map<u32, interval_record> intervals_;
    std::map<std::string, u64> lengths_;
    std::map<u32, destination> destinations_;
    destination timeless_;
    destination none_;
    sample_set* first_set_ = nullptr;
    std::map<u64, image> images_; ///< by file number
};

} // namespace op
