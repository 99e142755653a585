#pragma once

#include "libutil++/debug/debug_data.h"

#include <elfutils/libdw.h>

/// Units built with -gsplit-dwarf: the binary keeps a skeleton unit with the lines, and a .dwo file has
/// the rest. A .dwp package combines the .dwo files of a binary.
namespace op {

/// The .dwo file's name, as the compiler recorded it; empty for a unit that is not split.
std::string split_file_name(Dwarf_Die* unit);

/// Where the compiler wrote that file.
std::string split_file_path(Dwarf_Die* unit);

/// The DIE that has the unit's functions: its own, or the one in its split file. Nothing if that is
/// missing.
std::optional<Dwarf_Die> contents_of_unit(Dwarf_Die* unit);

/// Why contents_of_unit() gives nothing: what is wrong with the .dwo file, and with the .dwp package.
/// `skeleton_path` is of the file that has the unit.
std::vector<missing_debug_file> missing_split_files(Dwarf_Die* unit, const std::string& skeleton_path);

} // namespace op
