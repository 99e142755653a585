#pragma once

#include "libutil++/base/text.h"
#include "libutil++/bfd/demangle.h"

namespace op {

/// When running and waiting time are added up as the event `wall`, although no term event:wall asks for it.
enum class wall_use : u8 {
    never,
    if_split, ///< if threads, CPUs, cgroups or groups make columns too, which text could not show
    always,
    alone, ///< always, and other events are then left out
};

/// What a profile keeps apart, which samples it leaves out, and how far it is resolved.
struct profile_options {
    // --merge
    bool merge_cpu = false;
    bool merge_tid = false;
    bool merge_tgid = false;
    bool merge_unit_mask = false;
    bool merge_lib = false; ///< an image is one row, whichever applications use it
    bool merge_cgroup = false;
    bool merge_tiers = false; ///< a JIT's compilations of one function are one row

    bool is_compared = false; ///< with another profile, so what differs only by chance is added up

    strings group_keys;              ///< --by: samples are grouped by the values of these labels
    bool groups_are_columns = false; ///< each group also has classes of its own
    wall_use wall = wall_use::never;

    bool exclude_dependent = false;
    bool include_idle = false; ///< idle CPUs, and the sleep of idle threads
    strings include_symbols;
    strings exclude_symbols;
    demangling demangle = demangling::normal;

    // What the output needs. Each costs time.
    bool symbols = false;
    bool addresses = false;
    bool lines = false;
    bool inlines = false;
    bool code = false; ///< the binaries themselves, and not only their symbols
    bool stacks = false;
    bool all_labels = false; ///< the output shows every label, and not only those of --by
    /// The output shows only the functions of stacks, so one site may stand for all of a function's.
    bool site_per_function = false;

    bool filter_keeps_stacks = false;  ///< -i and -e then only mark functions
    bool filter_takes_parts = false;   ///< -i and -e then also name a function's cold parts and clones
    bool filter_takes_inlined = false; ///< -i and -e then also name what is inlined into a function

    bool filters_symbols() const { return !include_symbols.empty() || !exclude_symbols.empty(); }
    /// A plain list of symbols does not care where in a function its samples fell.
    bool needs_sites() const { return stacks || addresses || lines || inlines; }
};

/// Sets the merge flags from a list such as "cpu,tid". Throws on an unknown word.
void apply_merge(profile_options& options, const std::string& list);

/// Adds the keys of a list such as "container,process" to those of --by. Throws on a malformed key.
void add_group_keys(profile_options& options, const std::string& list);

} // namespace op
