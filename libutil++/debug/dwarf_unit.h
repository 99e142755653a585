#pragma once

#include "libutil++/debug/bolt_dwarf.h"
#include "libutil++/debug/dwarf_file.h"
#include "libutil++/debug/inlined_calls.h"
#include "libutil++/debug/line_program.h"

#include <set>

namespace op {

/// One compilation unit. Its line program and its inlined calls are each read when they are first needed.
/// Addresses here are DWARF's, so they include the file's bias.
class dwarf_unit {
public:
    /// `file` must outlive this object, and so must `bolt`, which is null unless BOLT has written the file.
    dwarf_unit(const dwarf_file& file, Dwarf_Die die, const bolt_dwarf* bolt)
        : file_(file), die_(die), bolt_(bolt)
    {
    }

    Dwarf_Die* die() { return &die_; }
    bool has_read_lines() const { return lines_.has_value(); }
    bool has_read_inlined_calls() const { return inlined_calls_.has_value(); }

    /// Empty if the unit has no line program that can be read.
    const line_program& lines();
    /// The address from which rows belong to the function whose symbol has these bounds. Usually `start`.
    u64 start_of_own_rows(u64 start, u64 size);
    /// A frame without a function's name, for a row of lines().
    source_frame frame_of(const line_program::row& row) { return frame_at(row.file, row.line); }
    /// `frames` holds the frame for the row at `address`. Adds one for the site of each inlined call there.
    void add_inlined_callers(u64 address, std::vector<source_frame>& frames);

private:
    struct source_file {
        std::string shown_path;
        source_record record;
    };

    line_program read_line_program();
    void read_function_starts();
    source_frame frame_at(u64 file_number, u32 line);
    source_file describe_file(u64 file_number, std::string_view name);

    const dwarf_file& file_;
    Dwarf_Die die_;
    const bolt_dwarf* bolt_;
    file_numbering numbering_;
    std::optional<line_program> lines_;
    Dwarf_Files* file_names_ = nullptr;       ///< owned by libdw
    std::map<u64, source_file> source_files_; ///< by the line program's file numbers
    std::set<u64> function_starts_;           ///< according to DWARF; only for units that gcc compiled
    std::optional<inlined_calls> inlined_calls_;
};

} // namespace op
