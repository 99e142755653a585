#pragma once

#include "libutil++/bfd/op_bfd.h"
#include "libutil++/debug/line_program.h"
#include "libutil++/range_map.h"

#include <deque>

#include <elfutils/libdwfl.h>

namespace op {

/// Lines and inlined calls, through libdw. A unit is read only when an address in it is asked for.
class dwarf_lines {
public:
    /// With `module_section`, the file is relocatable and addresses count from that section.
    /// `folders` may hold the file that dwz moved shared data to.
    dwarf_lines(named_file file, const strings& folders, const std::string& module_section);
    dwarf_lines(const dwarf_lines&) = delete;
    dwarf_lines& operator=(const dwarf_lines&) = delete;
    ~dwarf_lines();

    std::vector<source_frame> find(link_address address, bool with_inlines);

    /// The path and build-id of the file that dwz moved shared data to; empty if there is none.
    const std::pair<std::string, std::string>& shared_part() const { return shared_part_; }

    /// The relative names of its .dwo files, each with the path at which it was built.
    std::map<std::string, std::string> split_parts();

private:
    struct inlined_call {
        Dwarf_Die die;
        i32 parent; ///< -1 in a real function
    };
    struct unit {
        Dwarf_Die die;
        Dwarf_Die contents; ///< the same, or the split unit in a .dwo file
        std::optional<line_program> lines;
        Dwarf_Files* files = nullptr;
        bool indexed = false;
        std::vector<inlined_call> calls;
        range_map<i32> call_at;
        std::map<const char*, std::string> paths;
    };
    struct open_dwarf {
        unique_fd fd;
        std::optional<elf_file> elf;
        std::deque<std::string> expanded;
        Dwarf* dwarf = nullptr;

        void begin();
    };
    void open_module(const std::string& section);
    void open_shared_part(const std::string& path, const strings& folders);
    line_program read_lines_of(unit& u) const;
    void index_calls(unit& u, Dwarf_Die* scope, i32 parent, int depth);
    const std::string& path_in(unit& u, const char* name);

    open_dwarf main_, shared_;
    std::pair<std::string, std::string> shared_part_;
    Dwfl* module_ = nullptr;
    u64 bias_ = 0;
    std::deque<unit> units_;
    range_map<unit*> unit_at_;
};

} // namespace op
