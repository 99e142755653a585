#pragma once

#include "libutil++/bfd/relocations.h"
#include "libutil++/symbols/symbol.h"

#include <functional>
#include <map>

namespace op {

/// Names an IFUNC by the address of its resolver; empty if it has no name.
using ifunc_namer = std::function<std::string(link_address resolver)>;

/// A symbol `name@plt` for each PLT stub, by its start. Every linker lays its stubs out differently, so each
/// is decoded to find the GOT slot that it jumps through. That slot's relocation gives the name.
std::map<u64, symbol> find_plt_stubs(const elf_file& elf, const ifunc_namer& name_of_ifunc);

} // namespace op
