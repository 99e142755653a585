#pragma once

#include "libop/model/recording_info.h"
#include "libpp/resolve/binary_finder.h"
#include "libutil++/debug/debug_data.h"

/// The causes of missing names and lines, each with a cure only where there is one.
namespace op {

std::string why_not_found(const image& wanted, const search_result& search, const recording_info& recording);

/// For a binary that lacks a symbol table or DWARF, after a search for its debug file.
struct debug_file_advice {
    std::string missing; ///< which file is missing or stale; empty if the binary never had DWARF
    std::string why_unnamed, why_no_lines;
};
debug_file_advice advise_on_debug_file(const image& wanted, const std::string& path, const elf_file& binary,
                                       const search_result& search);

/// For samples in anonymous memory that have no name.
std::string why_unnamed_jit(bool has_names, const recording_info& recording);

/// The file, what is wrong with it, what that costs, and the cure.
std::string describe(const missing_debug_file& missing);

} // namespace op
