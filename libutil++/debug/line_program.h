#pragma once

#include "libutil++/base/bytes.h"

#include <optional>
#include <vector>

namespace op {

/// The rows of one DWARF line program, versions 2 to 5.
///
/// libdw could run the program, but it sorts all of a unit's rows together. The rows of code that the linker
/// discarded start at address 0, and so end up among those of real code. Here they are left out.
class line_program {
public:
    /// It applies from its address up to the next row's.
    struct row {
        u64 address;
        u32 file; ///< a number in the program's table of files
        u32 line;
        bool ends_sequence; ///< it only marks the first address after a run of code
    };

    line_program() = default;
    /// `bytes` start at the program's header. Damage ends the table early. In a relocatable file, address 0
    /// does not mean discarded code.
    line_program(byte_reader bytes, bool is_relocatable);

    /// The row that covers the address. Of several that start at one address, the last.
    std::optional<row> find(u64 address) const;
    /// The first row in [start, end) whose line is not 0.
    std::optional<row> first_with_line(u64 start, u64 end) const;
    /// Empty unless the program is of version 5, and the compiler gave checksums.
    std::string md5_of_file(u64 number) const;

private:
    std::vector<row> rows_; ///< by address
    std::vector<std::string> file_md5s_;
};

} // namespace op
