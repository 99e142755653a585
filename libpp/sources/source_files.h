#pragma once

#include "libpp/sources/source_match.h"

namespace op {

/// What listings show in place of the text of line 0.
inline constexpr const char* line_zero_text = "line 0: code to which the compiler gave no line";

/// Finds and loads a profile's source files, for listings, the HTML report and archives. The MD5 in the DWARF
/// decides where there is one; otherwise the path does, and then the names of the sampled functions.
class source_finder {
public:
    /// The profile must outlive the finder.
    source_finder(const profile& sampled, source_search search);

    /// Searches once for each source, and remembers the answer.
    const source_match& find(const sampled_source& source);
    /// All that find() has answered so far.
    const std::map<sampled_source, source_match>& matches() const { return matches_; }
    const profile& searched_profile() const { return profile_; }
    /// Whether the file came from an archive or from under --root.
    bool is_under_a_root(const source_file& file) const;

private:
    const source_evidence& evidence_for(const sampled_source& source);
    const source_file* load(const std::string& path);
    const source_file* fetch_from_server(const sampled_source& source);
    const source_file* prefer_mirrored_copy(const source_file* file, const sampled_source& source);
    source_match search_alone(const sampled_source& source);
    bool belongs_to_namesake(const sampled_source& source, const source_file* file);
    bool serves_another_unit(const sampled_source& source, const source_file* file);

    const profile& profile_;
    source_search search_;
    std::map<sampled_source, source_evidence> evidence_;
    std::map<std::string, std::optional<source_file>> loaded_; ///< by real path
    std::map<sampled_source, source_file> fetched_;            ///< from debuginfod
    std::map<sampled_source, source_match> matches_;
};

} // namespace op
