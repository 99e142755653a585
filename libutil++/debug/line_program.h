#pragma once

#include "libutil++/base/bytes.h"

#include <optional>
#include <vector>

namespace op {

/// The rows of one DWARF line program, versions 2 to 5. libdw sorts all of a unit's rows together, so those
/// of code that the linker discarded, which start at 0, end up among the rows of real code. Here they are
/// left out.
class line_program {
public:
    struct row {
        u64 address;
        u32 file, line;
        bool ends_sequence;
    };

    line_program() = default;
    /// `bytes` start at the unit's header. Damage ends the table early. In a relocatable file 0 is a real
    /// address.
    line_program(byte_reader bytes, bool zero_is_real);

    /// Of several rows at one address, the last.
    std::optional<row> find(u64 address) const;
    /// The first row in [start, end) whose line is not 0.
    std::optional<row> first_with_line(u64 start, u64 end) const;
    /// Empty unless the program is of version 5, and the compiler gave checksums.
    std::string md5_of_file(u64 number) const;

private:
    void run(byte_reader in, bool zero_is_real, std::vector<std::vector<row>>& sequences);

    std::vector<row> rows_;
    std::vector<std::string> checksums_; ///< by file
};

} // namespace op
