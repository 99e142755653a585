#pragma once

#include "libutil++/symbols/kallsyms_table.h"

namespace op {

/// Finds many functions of a kallsyms_table by name. Its index takes two bytes for each symbol.
class kallsyms_names {
public:
    /// Decodes the whole table.
    explicit kallsyms_names(std::shared_ptr<const kallsyms_table> table);

    /// Where the function starts. Static functions may share a name, and `size` then chooses among them.
    /// Nothing unless just one fits.
    std::optional<u64> start_of(std::string_view name, u64 size);

private:
    std::vector<u64> starts_of(std::string_view name) const;
    std::optional<u64> choose(std::vector<u64> starts, u64 size) const;

    std::shared_ptr<const kallsyms_table> table_;
    std::vector<u16> hashes_;        ///< of all names, in the table's order
    std::vector<size_t> block_ends_; ///< for each block, the position in `hashes_` after its last name
    std::map<std::pair<std::string, u64>, std::optional<u64>> answers_;
};

} // namespace op
