#pragma once

#include "libutil++/elf/elf_file.h"
#include "libutil++/symbols/symbol.h"

#include <functional>
#include <map>

namespace op {

struct relocation {
    u64 offset;
    std::string symbol; ///< empty for an IFUNC of the file's own, whose resolver `addend` gives
    i64 addend;
};

/// A REL or RELA section's entries, in order. A section symbol has its section's name.
std::vector<relocation> read_relocations(const elf_file& elf, const elf_section& section);

/// `name@plt` for each stub, by start. Every linker lays its stubs out differently, so each is decoded to
/// find the GOT slot that it jumps through. `name_of_resolver` names an IFUNC by its resolver's address.
std::map<u64, symbol> find_plt_stubs(const elf_file& elf,
                                     const std::function<std::string(link_address)>& name_of_resolver);

} // namespace op
