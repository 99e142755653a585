#pragma once

#include "libutil++/base/range_map.h"
#include "libutil++/bfd/op_bfd.h"
#include "libutil++/debug/dwarf_file.h"
#include "libutil++/debug/line_program.h"

#include <set>

namespace op {

/// Lines and inlined calls, through libdw. A unit is read only when an address in it is asked for.
class dwarf_lines {
public:
    /// The arguments are dwarf_file's.
    dwarf_lines(named_file file, const strings& folders, const std::string& module_section);

    const dwarf_file& file() const { return file_; }

    /// `holder` is the function at the address, if its bounds are known. It is never given a line of the
    /// function before it.
    std::vector<source_frame> find(link_address address, const symbol* holder, bool with_inlines);
    /// Of the function's first instruction that has a line of its own.
    std::optional<source_frame> first_line_of(const symbol& function);

    /// How many of these C functions have a definition; an alias has none. Nothing if the unit at `address`
    /// is not described.
    std::optional<size_t> count_defined(const strings& names, link_address address);

    /// Of the units that have been read.
    std::vector<missing_debug_file> missing_files();
    /// The relative names of its .dwo files, each with the path at which it was built.
    std::map<std::string, std::string> split_parts();

private:
    struct inlined_call {
        Dwarf_Die die;
        i32 parent; ///< -1 in a real function
    };
    struct unit_file {
        std::string shown;
        source_record record;
    };
    struct unit {
        Dwarf_Die die;
        std::optional<line_program> lines;
        Dwarf_Files* files = nullptr;
        std::map<u64, unit_file> known_files; ///< by the line program's numbers
        std::set<u64> bodies;                 ///< where gcc says that its functions' code starts
        bool indexed = false;
        std::vector<inlined_call> calls;
        range_map<i32> call_at;
    };
    const line_program& read_lines(unit& u);
    unit* unit_of(const symbol& function);
    u64 own_rows_start(unit& u, const symbol& function);
    source_frame frame_at(unit& u, u64 file_number, u32 line);
    void index_calls(unit& u, Dwarf_Die* scope, i32 parent, int depth);
    void add_inlined_calls(unit& u, u64 at, std::vector<source_frame>& frames);

    dwarf_file file_;
    std::deque<unit> units_;
    range_map<unit*> unit_at_;
    std::optional<std::set<std::string>> defined_;
};

} // namespace op
