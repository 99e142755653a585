#pragma once

#include "libop/model/recording_info.h"
#include "libop/model/sample_counts.h"
#include "libop/model/trouble.h"
#include "libutil++/base/interner.h"

namespace op {

/// A context as reports see it.
struct loaded_context {
    u32 event = 0;     ///< in `loaded_samples::events`
    label_set labels;  ///< from complete_labels()
    u32 recording = 0; ///< in `session_contents::recordings`
    u32 slot = 0;      ///< in the timeline that was asked for

    auto operator<=>(const loaded_context&) const = default;

    /// The executable's path; empty for kernel threads and unknown processes.
    std::string_view app() const { return labels[label_key::executable]; }
    bool is_idle() const { return labels.has(label_key::idle); }
    // Each is -1 unless it was kept apart with --separate.
    i32 tgid() const { return labels.number(label_key::tgid); }
    i32 tid() const { return labels.number(label_key::tid); }
    i32 cpu() const { return labels.number(label_key::cpu); }
};

/// A sample's stored labels, with those of its whole recording (`host` and --label), and those that follow
/// from others (`process` and `container`).
label_set complete_labels(label_set stored, const recording_info& recording);

/// A caller and callee from an OProfile session, which holds no whole stacks.
struct arc {
    u32 context;
    frame caller, callee;
    u64 count;
};

/// All the samples that a report has read, from any number of sessions and recordings.
struct loaded_samples : sample_counts {
    interner<event> events;
    interner<loaded_context> contexts;
    std::vector<arc> arcs;
    counters trouble;

    void add(const loaded_samples& other);
};

} // namespace op
