#pragma once

#include "libutil++/elf/elf_file.h"

#include <functional>

namespace op {

/// Searches the loaded bytes of a file, in constant memory. All searches together read at most 512 MB.
class segment_search {
public:
    enum class among { writable_segments, all_segments };
    /// Takes the address of a match, and tells whether the search is over.
    using visitor = std::function<bool(link_address)>;

    /// `elf` must outlive this object.
    explicit segment_search(const elf_file& elf) : elf_(elf) {}

    /// Visits the places that hold these few bytes, those in data before those in code. True if `visit`
    /// ended the search.
    bool find(std::string_view wanted, among where, const visitor& visit);

private:
    bool find_in(const Elf64_Phdr& segment, std::string_view wanted, const visitor& visit);

    const elf_file& elf_;
    u64 bytes_read_ = 0;
};

} // namespace op
