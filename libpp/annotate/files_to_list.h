#pragma once

#include "libpp/annotate/listing.h"
#include "libpp/sources/source_files.h"

/// Which source files a listing shows, and the samples on each of their lines.
namespace op {

/// By the numbers of `profile::functions`.
using tallies_by_function = std::map<u32, tallies>;

/// The samples in one source file.
struct source_samples {
    tallies total; ///< empty if there are none
    std::map<u32, tallies> by_line;
    std::map<u32, tallies_by_function> functions_starting_at; ///< their totals, by their first line
    tallies_by_function on_line_zero;

    void add(const source_samples& other);
};

struct file_to_list {
    std::string recorded_path;
    const source_file* file = nullptr; ///< never null; owned by the source_finder
    source_samples samples;

    // For --inclusive: the samples whose stacks pass through the file, a line, or a function that starts in
    // it.
    tallies inclusive_total;
    std::map<u32, tallies> inclusive_by_line;
    tallies_by_function inclusive_by_function;
};

struct files_to_list {
    std::vector<file_to_list> found; ///< hottest first
    tallies samples_not_found;       ///< in files that pass the filters, but were not found
    bool lacks_a_file = false;       ///< also set for one that has only callers
    bool profile_has_lines = false;  ///< whether any sample has a source file, whatever the filters say
};

/// Applies --include-file, --exclude-file and the threshold. Sources that turn out to be one file, as a
/// header of two binaries does, are added up.
files_to_list find_files_to_list(const profile& sampled, const listing_options& options,
                                 source_finder& finder);

} // namespace op
