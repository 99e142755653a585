#pragma once

#include "libop/model/location.h"
#include "libutil++/base/growing_array.h"
#include "libutil++/base/hash.h"
#include "libutil++/base/hash_index.h"

namespace op {

/// A place in an image. In a stack, every frame but the innermost lies inside a call instruction.
struct frame {
    u32 image = 0;
    location where;

    bool operator==(const frame&) const = default;
};

/// Numbers distinct frames from 0, in order of arrival.
class frame_table {
public:
    u32 add(frame wanted)
    {
        const u32 number =
            index_.find_or_add(hash_of(wanted), size(), [&](u32 other) { return frames_[other] == wanted; });
        if (number == size())
            frames_.push_back(wanted);
        return number;
    }
    /// Starts to load what add() will read.
    void expect(frame wanted) const { index_.prefetch(hash_of(wanted)); }
    /// add() for `frame_at(i)`, with the result passed to `take(i, number)`, while later ones are loaded.
    template <typename FrameAt, typename Take>
    void add_all(size_t count, FrameAt frame_at, Take take)
    {
        // Three steps follow each other at this distance: prefetch the index's slot, prefetch the frame that
        // the slot names, and add.
        constexpr size_t distance = 24;
        for (size_t i = 0; i < count + 2 * distance; ++i) {
            if (i < count)
                expect(frame_at(i));
            if (i >= distance && i - distance < count)
                prefetch_likely_match(frame_at(i - distance));
            if (i >= 2 * distance)
                take(i - 2 * distance, add(frame_at(i - 2 * distance)));
        }
    }
    void reserve(size_t count)
    {
        frames_.reserve(count);
        index_.reserve(count);
    }
    const frame& operator[](size_t number) const { return frames_[number]; }
    u32 size() const { return static_cast<u32>(frames_.size()); }
    auto begin() const { return frames_.begin(); }
    auto end() const { return frames_.end(); }

private:
    void prefetch_likely_match(frame wanted) const
    {
        const u32 likely = index_.find(hash_of(wanted), [](u32) { return true; });
        if (likely != hash_index::vacant)
            prefetch(&frames_[likely]);
    }
    static u32 hash_of(frame f) { return static_cast<u32>(hash_pair(f.where.bits(), f.image)); }

    growing_array<frame> frames_;
    hash_index index_;
};

} // namespace op
