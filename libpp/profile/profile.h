#pragma once

#include "libop/session/session_reader.h"
#include "libpp/resolve/image_opener.h"
#include "libutil++/bfd/demangle.h"

/// The resolved profile, which every output reads. Its names and paths are safe to print.
namespace op {

constexpr u32 no_index = UINT32_MAX;

/// One tally for each class.
using tallies = std::vector<tally>;
tally sum_of(const tallies& counts);
void add_to(tallies& sum, const tallies& more);
double percent_of(const tally& part, const tally& whole);

/// A group of columns: an event, and whatever else was kept apart and is not merged.
struct sample_class {
    u32 event = 0;
    i32 tgid = -1, tid = -1, cpu = -1;
    std::string cgroup;

    auto operator<=>(const sample_class&) const = default;
};

struct function;

/// An image as a report shows it: a module's sections are one binary.
struct binary {
    std::string path;
    std::string name; ///< without its folder
    u32 image = 0;    ///< its first, in the sample set
    image_kind kind = image_kind::file;
    std::shared_ptr<opened_image> opened; ///< null unless symbols were wanted
    u32 recording = 0;                    ///< one that it is from
    u64 samples = 0, unnamed = 0;
    u64 undescribed = 0;  ///< samples of which no debug data says anything
    u64 in_stubs = 0;     ///< those in PLT stubs, which have no source
    u64 on_line_zero = 0; ///< those in code to which the compiler gave a file but no line

    /// Counts samples under the reason that they have no line, if they have none.
    void count_without_line(const function& holder, const source_line& where, u64 count);
};

/// A source file of one binary. Two of them may turn out to be one file.
struct sampled_source {
    u32 binary = 0;
    std::string shown; ///< as in `source_line::file`
    source_record record;

    auto operator<=>(const sampled_source&) const = default;
};

sampled_source sampled_source_of(u32 binary, const source_frame& level);

struct function {
    u32 binary = 0;
    u32 image = 0;
    std::string name;              ///< for code without a name, the binary's path
    std::string system_name;       ///< not demangled
    link_address start;            ///< as it is shown
    const symbol* found = nullptr; ///< null without a name; for an inlined function, the one that holds it
    op_bfd* source = nullptr;
    u32 inlined_into = no_index;
    source_line declared;       ///< of its first instruction that has a line, if lines were wanted
    u32 declared_in = no_index; ///< in `profile::source_files`
    bool selected = true;       ///< by -i and -e
    bool is_stub = false;       ///< made by the linker or the module loader
    strings twins;              ///< the names of all identical functions that were folded into this code
};

struct site_frame {
    u32 function;
    source_line where;
    u32 source = no_index; ///< in `profile::source_files`; for line 0, the function's file
};

/// A distinct address.
struct site {
    u32 image;
    location where;
    link_address address;
    std::vector<site_frame> frames; ///< innermost first; one, unless inlined calls were wanted
};

struct address_row {
    u32 site;
    tallies counts;
};

struct symbol_row {
    u32 app, function;
    tallies counts;
    std::vector<address_row> addresses; ///< by address
};

struct image_row {
    u32 app, binary;
    tallies counts;
};

/// Samples with one stack. A flat profile has stacks of one frame.
struct stack_row {
    u32 node; ///< in `profile::stacks`
    u32 app;  ///< as the rows have it
    u32 klass;
    u32 context; ///< in the sample set
    tally amount;
};

struct arc_row {
    u32 app, klass;
    u32 caller, callee; ///< sites
    u64 count;
};

struct profile {
    session_contents data;
    std::vector<sample_class> classes;
    tallies totals;
    u64 idle_samples = 0;
    interner<std::string> apps; ///< paths
    std::vector<binary> binaries;
    std::vector<function> functions;
    interner<sampled_source> source_files;
    std::vector<site> sites; ///< if the options needed them
    std::vector<image_row> image_rows;
    std::vector<symbol_row> rows;
    prefix_tree stacks; ///< labels are sites
    std::vector<stack_row> stack_rows;
    std::vector<arc_row> arc_rows; ///< only from OProfile's sessions

    u64 arcs_left_out = 0;
    bool merges_apps = false;
    std::vector<u32> context_apps, binary_apps; ///< in `apps`, for stacks; no_index where there is none
    std::vector<std::shared_ptr<opened_image>> sources; ///< keeps the functions' symbols alive

    /// The application that a context's samples in this binary stand under.
    u32 app_for(u32 context_number, u32 binary_number) const;
    /// Whether samples in `holder` stand under their application, where they have one.
    bool separates(const loaded_context& c, const image& holder) const;
    /// The executable's path, if samples in `holder` stand under it; otherwise empty.
    std::string_view separating_app(const loaded_context& c, const image& holder) const;
    const event& event_of(const sample_class& c) const { return data.samples.events[c.event]; }
    const binary& binary_of(u32 function_number) const { return binaries[functions[function_number].binary]; }
    const image& image_of(u32 binary_number) const
    {
        return data.samples.images[binaries[binary_number].image].image;
    }
    bool is_own_image(u32 app, u32 binary_number) const { return apps[app] == binaries[binary_number].path; }
    /// The address to show: JIT code's generation is left out.
    u64 shown_address(const site& s) const;
    /// A function's name in a stack, where code without one is "[image]".
    std::string frame_name(u32 function_number) const;
    /// The program's or the kernel thread's name.
    std::string process_name(const stack_row& row) const;
    /// Whether this is the root that marks a stack as cut short.
    bool is_marker(u32 function_number) const
    {
        return binary_of(function_number).kind == image_kind::truncated;
    }
};

/// How far to resolve, and what to keep apart.
struct profile_options {
    bool merge_cpu = false, merge_tid = false, merge_tgid = false, merge_unit_mask = false, merge_lib = false,
         merge_cgroup = false;
    bool exclude_dependent = false;
    bool include_idle = false;
    strings include_symbols, exclude_symbols;
    demangling demangle = demangling::normal;
    bool symbols = false, addresses = false, lines = false, inlines = false, code = false, stacks = false;
    bool filter_keeps_stacks = false; ///< -i and -e then only mark functions
    bool filter_takes_parts = false;  ///< -i and -e then also name a function's cold parts and clones

    /// A plain list of symbols does not care where in a function its samples fell.
    bool needs_sites() const { return stacks || addresses || lines || inlines; }
};

/// Sets the merge flags from a list such as "cpu,tid". Throws on an unknown word.
void apply_merge(profile_options& options, const std::string& list);

} // namespace op
