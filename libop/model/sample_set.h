#pragma once

#include "libop/model/count_table.h"
#include "libop/model/event.h"
#include "libop/model/frame_table.h"
#include "libop/model/image.h"
#include "libop/model/trouble.h"
#include "libutil++/base/interner.h"
#include "libutil++/base/prefix_tree.h"
#include "libutil++/symbols/symbol.h"

#include <tsl/robin_map.h>

namespace op {

/// The event, plus whatever is kept apart. A number is -1 where it is not.
struct context {
    u32 event = 0;
    i32 tgid = -1, tid = -1, cpu = -1;
    bool idle = false;
    std::string app;  ///< the executable's path; empty for kernel threads and unknown processes
    std::string task; ///< the thread's name, where threads are kept apart or there is no executable
    std::string cgroup;
    // The rest is set when a session is read, and is not stored.
    u32 recording = 0; ///< which of the report's recording_info applies
    u32 period = 0;    ///< the slot in a timeline

    auto operator<=>(const context&) const = default;
};

struct image_samples {
    op::image image;
    count_table counts;
    std::map<u64, saved_symbol> symbols; ///< by start
};

/// A caller and callee from an OProfile session, which holds no whole stacks.
struct arc {
    u32 context;
    frame caller, callee;
    u64 count;
};

/// Counted samples: one interval in the collector, or everything that a report selected.
class sample_set {
public:
    interner<event> events;
    interner<context> contexts;
    std::vector<image_samples> images;
    frame_table frames;
    prefix_tree stacks;       ///< labels are frame numbers; the outermost frame hangs on the root
    count_table stack_counts; ///< places are nodes of `stacks`
    std::vector<arc> arcs;
    counters trouble;

    /// The number of the image with this key, which is added if it is new.
    u32 image_number(const image& wanted);

    /// Adds another set. With `new_places` false, samples at places that this set lacks are only counted as
    /// unstored.
    void add(const sample_set& other, bool new_places = true);
    u64 total(bool with_idle = true) const;
    /// Folds equal entries, which makes rough_size() exact.
    void compact() const;
    /// At least as many entries as are held, as a measure of memory.
    size_t rough_size() const;

private:
    void add_to_known_places(const sample_set& other);

    std::map<u64, u32> image_numbers_;
};

/// Wall-clock nanoseconds since 1970.
struct time_span {
    i64 start = 0, end = 0;

    bool operator==(const time_span&) const = default;
    bool empty() const { return start == 0 && end == 0; }
    i64 length() const { return end - start; }
    void widen(const time_span& other);
};

struct interval {
    time_span span;
    sample_set samples;
};

} // namespace op
