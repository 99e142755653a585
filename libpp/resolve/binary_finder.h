#pragma once

#include "libpp/resolve/image_match.h"
#include "libutil++/elf/debug_file.h"

namespace op {

/// Where binaries are sought, besides at their recorded paths.
struct search_places {
    strings archives;
    std::string root;
    strings image_path;  ///< searched recursively
    strings sessions;    ///< for their saved copies
    strings named_files; ///< given on the command line
};

/// In an archive: where a binary goes whose own path is taken by another build.
inline constexpr const char* other_builds_folder = "/var/lib/oprofile/builds";

/// What a search found, or why not.
struct search_result {
    named_file file;
    strings searched;
    strings refused; ///< "PATH is another build", and the like
    std::string warning;
};

/// Finds the files of an image. One whose content differs from what was sampled is never returned.
class binary_finder {
public:
    explicit binary_finder(search_places places) : places_(std::move(places)) {}

    const search_places& places() const { return places_; }
    /// Of several matching files, the one with the most to say: DWARF, then a symbol table.
    search_result find_binary(const image& wanted, const std::string& kernel_release);
    search_result find_debug_file(const image& wanted, const named_file& binary);
    /// The archives and the sysroot.
    strings named_roots() const;
    /// The prefixes under which debug data is sought: those, and this machine's own.
    strings debug_roots() const;

private:
    strings candidates_for(const image& wanted, const std::string& kernel_release, size_t& explicit_count);
    const std::multimap<std::string, std::string>& index_of(const std::string& folder);
    void add_indexed(const std::string& folder, const std::string& name, strings& candidates);

    search_places places_;
    std::map<std::string, std::multimap<std::string, std::string>>
        indexes_; ///< paths by lookup name, by folder
};

} // namespace op
