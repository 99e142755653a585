#pragma once

#include "libpp/sources/source_places.h"
#include "libpp/sources/source_text.h"

namespace op {

/// Why a file may not be the one that was compiled.
enum class source_doubt {
    none,
    changed,        ///< its checksum, length or time says that it was edited
    part_of_path,   ///< only a part of the recorded path led to it, and there is no checksum
    has_rival,      ///< a different file has that path too
    used_twice,     ///< two units have this relative path, which may have meant two files
    lacks_functions ///< the sampled functions are not on their lines
};

inline constexpr const char* line_zero_text = "line 0: code to which the compiler gave no line";

struct source_match {
    const source_file* file = nullptr; ///< null if none was found; lives as long as the finder
    source_doubt doubt = source_doubt::none;
    std::string other; ///< the rival; without a file, one that was refused

    /// Whether the file's contents speak against it.
    bool is_contradicted() const
    {
        return doubt == source_doubt::changed || doubt == source_doubt::lacks_functions;
    }
    bool is_guess() const { return doubt != source_doubt::none && doubt != source_doubt::changed; }
};

/// Finds a profile's source files. DWARF's checksum decides where there is one; otherwise the path does, and
/// then the names of the sampled functions.
class source_finder {
public:
    source_finder(const profile& p, source_search search);

    const profile& searched_profile() const { return p_; }
    const source_match& find(const sampled_source& source);
    /// Whether the file came from an archive or from under --root.
    bool is_under_a_root(const source_file& file) const;
    /// What find() has answered.
    const std::map<sampled_source, source_match>& matches() const { return matches_; }

private:
    struct candidate {
        const source_file* file;
        source_place place;
        bool changed;
        size_t functions; ///< how many of the sampled ones are on their lines
    };
    /// What the samples say that a file must have.
    struct expected_contents {
        u32 last_line = 0;
        std::vector<const function*> functions;
    };
    const source_file* load(const std::string& path);
    const source_file* fetch(const sampled_source& source);
    const source_file* plain_copy_of(const source_file* file, const sampled_source& source);
    candidate examine(const sampled_source& source, const source_file* file, const source_place& place);
    source_match choose(const sampled_source& source, const std::vector<candidate>& candidates);
    source_match look_for(const sampled_source& source);
    bool serves_another_unit(const sampled_source& source, const source_file* file);
    bool belongs_to_namesake(const sampled_source& source, const source_file* file);

    const profile& p_;
    source_search search_;
    std::map<sampled_source, expected_contents> expected_;
    std::map<std::string, std::optional<source_file>> files_; ///< by real path
    std::map<sampled_source, source_file> fetched_;           ///< from debuginfod
    std::map<sampled_source, source_match> matches_;
};

} // namespace op
