#pragma once

#include "libop/model/event.h"
#include "libpp/profile/tallies.h"
#include "libutil++/base/hash.h"

/// How a profile divides its samples: classes are a table's columns, groups are its sections, and rows hold
/// the counts. Fields such as `app` and `function` are numbers in the profile's lists. (`klass` is a class's
/// number; C++ has taken the right spelling.)
namespace op {

/// An event as a report counts it. What was recorded at several periods is added up by value.
struct report_event {
    /// With several periods, this is weighted and has a count of 0.
    event summary;
    /// For each period, the event's number in the loaded samples.
    std::vector<u32> periods;
    /// Reports show its values, in time, bytes or events, where for other events they show numbers of
    /// samples.
    bool shows_value = false;
    /// It is `wall`, and `periods` has the clocks and the waits that it adds up.
    bool is_wall = false;

    bool shows_time() const { return shows_value && summary.unit == value_unit::nanoseconds; }
};

/// A column of figures: an event, and whatever --separate kept apart and --merge does not sum. A number is
/// -1, and the cgroup empty, where it does not tell classes apart.
struct sample_class {
    u32 event = 0; ///< in `profile::events`
    i32 tgid = -1;
    i32 tid = -1;
    i32 cpu = -1;
    std::string cgroup;
    u32 group = 0; ///< only if `profile::groups_are_columns`

    auto operator<=>(const sample_class&) const = default;
};

/// The samples that agree in the labels that --by names.
struct label_group {
    strings values; ///< one for each key; empty where the samples lack that label
    tallies counts;
};

struct image_row {
    u32 group;
    u32 app;
    u32 binary;
    tallies counts;
};

struct address_row {
    u32 site;
    tallies counts;
};

struct symbol_row {
    u32 group;
    u32 app;
    u32 function;
    tallies counts;
    std::vector<address_row> addresses; ///< by address
};

/// Samples with one stack and one context. A recording without stacks gives stacks of one frame.
struct stack_row {
    u32 node; ///< in `profile::stacks`
    u32 site; ///< where the other rows count it: the innermost frame, or see counted_places
    u32 app;  ///< of that site
    u32 klass;
    u32 context; ///< in the loaded samples
    tally amount;
};

/// A call from a session of OProfile's, which holds no whole stacks.
struct arc_row {
    u32 group;
    u32 app;
    u32 klass;
    u32 caller; ///< a site
    u32 callee; ///< a site
    tally amount;
};

/// What a row is found by, while rows are made.
struct row_key {
    u32 group;
    u32 app;
    u32 subject; ///< a binary, a function or a site

    bool operator==(const row_key&) const = default;
};

struct row_key_hash {
    size_t operator()(const row_key& key) const
    {
        return static_cast<size_t>(hash_pair(u64{key.app} << 32 | key.subject, key.group));
    }
};

} // namespace op
