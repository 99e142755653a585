#pragma once

#include "libop/session/session_reader.h"
#include "libpp/profile/code.h"
#include "libpp/profile/profile_options.h"
#include "libpp/profile/rows.h"

namespace op {

/// What a profile knows about its samples of off-cpu. Times are in nanoseconds.
struct waiting_time {
    u64 total = 0;
    std::map<std::string, u64> without_stack; ///< a part of the total, by cause and cure
    u64 of_idle_threads = 0;                  ///< sleep that is left out, and so not in the total
};

/// The selected samples, resolved and added up. build_profile() makes it, and every output reads it. Its
/// names, paths and label values are safe to print; those in `data` and in source lines are not.
struct profile {
    session_contents data;
    bool has_session_faults = false; ///< a part of it is damaged, was dropped, or is counted twice
    bool has_stacks = false; ///< `data` came with some, selected or not. Only `stacks` below keeps them

    // The columns.
    std::vector<report_event> events;
    std::vector<sample_class> classes; ///< sorted
    tallies totals;
    /// For each class, the sum of its samples' squared values, from which sampling noise follows.
    std::vector<double> squared_values;
    u64 idle_samples = 0;        ///< they are in no class
    u64 samples_beside_wall = 0; ///< left out, since the output holds one event
    waiting_time waits;

    // The groups. Without --by there are no keys, and one group has all samples.
    strings group_keys;
    std::vector<label_group> groups; ///< sorted by their values' text
    bool groups_are_columns = false;

    // For each context of the loaded samples.
    std::vector<u32> context_groups;
    std::vector<u64> context_samples; ///< how many match the specification, if its label: terms are ignored

    // The code.
    interner<std::string> apps; ///< paths
    std::vector<binary> binaries;
    std::vector<function> functions;
    interner<sampled_source> source_files;
    std::vector<site> sites;                            ///< if the options needed them
    std::vector<std::shared_ptr<opened_image>> sources; ///< keeps the functions' symbols alive

    // The counts. Each of the three lists of rows has every selected sample once.
    std::vector<image_row> image_rows;
    std::vector<symbol_row> rows;      ///< if the options asked for symbols
    std::vector<stack_row> stack_rows; ///< if they asked for stacks
    prefix_tree stacks;                ///< its labels are sites
    std::vector<arc_row> arc_rows;
    u64 arcs_left_out = 0; ///< calls to or from binaries that were not found

    // For app_for(), if there are stacks: numbers in `apps`.
    std::vector<u32> context_apps; ///< each context's executable, whose path may be empty
    std::vector<u32> binary_apps;  ///< each binary as its own application
    bool merges_apps = false;

    const event& event_of(const sample_class& column) const { return events[column.event].summary; }
    const report_event& report_event_of(size_t klass) const { return events[classes[klass].event]; }
    /// Whether a context's samples are waits.
    bool is_waiting(u32 context_number) const;
    const binary& binary_of(u32 function_number) const { return binaries[functions[function_number].binary]; }
    const image& image_of(u32 binary_number) const
    {
        return data.samples.images[binaries[binary_number].image].image;
    }
    bool is_own_image(u32 app, u32 binary_number) const { return apps[app] == binaries[binary_number].path; }
    /// Whether this is the root that marks a stack as cut short.
    bool is_marker(u32 function_number) const
    {
        return binary_of(function_number).kind == image_kind::truncated;
    }

    /// The executable's path, if the recording shows samples in `holder` under it; otherwise empty.
    std::string_view separating_app(const loaded_context& origin, const image& holder) const;
    /// The application that a context's frames in this binary stand under.
    u32 app_for(u32 context_number, u32 binary_number) const;

    /// The address to show: JIT code's generation is left out.
    u64 shown_address(const site& place) const;
    /// A function's name in a stack, where code without one is "[image]".
    std::string frame_name(u32 function_number) const;
    /// A function's name with all its template arguments and parameters, whatever -D says.
    std::string whole_name(u32 function_number) const;
    /// The program's or the kernel thread's name.
    std::string process_name(const stack_row& row) const;

    bool is_grouped() const { return !group_keys.empty(); }
    /// A group's value for each key, with "[no KEY]" where it has none.
    strings group_names(u32 group) const;
    /// "container=web, thread=worker".
    std::string group_title(u32 group) const;
};

} // namespace op
