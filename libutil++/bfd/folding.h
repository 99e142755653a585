#pragma once

#include "libutil++/elf/elf_file.h"

/// Identical code folding: a linker or a compiler keeps one copy of several functions, and gives it all
/// their names. In a symbol table that looks much like one function with aliases.
namespace op {

/// A symbol's name, with its ELF binding. It is global if it is neither local nor weak.
struct bound_name {
    std::string name; ///< with its version, if it has one
    bool local = false, weak = false;
};

/// The functions that may have been folded into the code at one address.
struct folding_suspects {
    strings names;                   ///< one for each function, without versions; none, or at least two
    bool is_certain = false;         ///< otherwise they are C names, which a programmer may have made aliases
    bool has_reserved_alias = false; ///< such as "__open", as a C library gives to its functions
    bool any_local = false;          ///< among `names`
    bool all_local = false;
};

/// Of the names at one address, those that may each have been a function in the source.
folding_suspects suspect_folding(const std::vector<bound_name>& names);

/// Whether lld, gold or mold made the file. GNU ld never folds.
bool linker_can_fold(const elf_file& elf);

} // namespace op
