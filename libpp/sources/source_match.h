#pragma once

#include "libpp/sources/source_places.h"
#include "libpp/sources/source_text.h"

/// Judging the files that were found for one source, and choosing among them.
namespace op {

/// Why a file may not be the one that was compiled.
enum class source_doubt {
    none,
    changed,        ///< its checksum, length or mtime says that it was edited
    part_of_path,   ///< only a part of the recorded path led to it, and there is no checksum
    has_rival,      ///< a different file is just as likely
    used_twice,     ///< two compilation units have this relative path, which may have meant two files
    lacks_functions ///< the sampled functions are not named on their lines
};

struct source_match {
    const source_file* file = nullptr; ///< null if none was found; lives as long as the source_finder
    source_doubt doubt = source_doubt::none;
    std::string other; ///< the rival's path; or, without a file, the path of one that was refused

    /// Whether the file's contents speak against it.
    bool is_contradicted() const
    {
        return doubt == source_doubt::changed || doubt == source_doubt::lacks_functions;
    }
    bool is_guess() const { return doubt != source_doubt::none && doubt != source_doubt::changed; }
};

/// What a profile knows of a source, and the right file must agree with.
struct source_evidence {
    source_record record;
    std::string binary_path;
    i64 binary_mtime = 0;                   ///< 0 if it is not known
    bool is_script = false;                 ///< `binary_mtime` is then when the source was loaded
    u32 last_sampled_line = 0;              ///< the file must be at least this long
    std::vector<const function*> functions; ///< the sampled ones that start in it

    bool has_md5() const { return !record.md5.empty(); }
};

/// A file at one of a source's places.
struct source_candidate {
    const source_file* file;
    source_place place;
    bool has_changed;       ///< by the MD5 if there is one, otherwise by length and mtime
    size_t functions_found; ///< how many of the sampled functions are named on their lines
};

source_candidate examine_source(const source_evidence& evidence, const source_file& file,
                                const source_place& place);

/// The likeliest of the candidates, none of which may have the recorded MD5. The table in doc/names.md sums
/// up the rules.
source_match choose_source(const source_evidence& evidence, const std::vector<source_candidate>& candidates);

} // namespace op
