#pragma once

#include "libutil++/bfd/mangling.h"
#include "libutil++/debug/libelf_access.h"
#include "libutil++/elf/elf_file.h"

#include <set>

namespace op {

/// Tells a function's language from the other symbols that its compiler leaves in a file. They are read only
/// once a name could be Ada's, OCaml's or gcj's. Not thread-safe.
class mangling_evidence {
public:
    /// For the binary and its debug file, which stay mapped.
    void add_file(const elf_file& elf) { unread_files_.push_back(elf); }

    mangling mangling_of(std::string_view name);

private:
    void read_files();
    void note_symbol(std::string_view name, const GElf_Sym& entry);
    bool is_ada_unit(std::string_view unit) const;

    std::vector<elf_file> unread_files_;
    bool uses_gnat_ = false;
    bool uses_ocaml_ = false;
    bool uses_gcj_ = false;
    // These hold only the first parts of the names of Ada's library units.
    std::set<std::string, std::less<>> elaborated_units_;
    std::set<std::string, std::less<>> versioned_units_;
};

} // namespace op
