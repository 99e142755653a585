#pragma once

#include "libpp/resolve/candidate_paths.h"
#include "libpp/resolve/image_match.h"

namespace op {

/// What a search found, and what else it came across.
struct search_result {
    named_file file;  ///< not open if none was found
    strings searched; ///< the places that were tried, for --explain
    std::vector<faulty_file> refused;
    /// Set if `file` could not be verified, and is used only because the user named its place.
    std::optional<faulty_file> unverified;
};

/// Finds the files of an image. One whose content differs from what was sampled is never returned.
class binary_finder {
public:
    explicit binary_finder(search_places places) : candidates_(std::move(places)) {}

    const search_places& places() const { return candidates_.places(); }
    /// The archives and the sysroot.
    strings named_roots() const { return places().named_roots(); }

    /// Of several matching files, it prefers one with code, then one with DWARF, then one with a .symtab.
    search_result find_binary(const image& wanted, const std::string& kernel_release);
    /// The first file that belongs to `binary` and has DWARF, or a .symtab that the binary lacks.
    search_result find_debug_file(const image& wanted, const named_file& binary);

private:
    candidate_paths candidates_;
};

} // namespace op
