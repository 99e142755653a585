#pragma once

#include "daemon/unwind/loaded_part.h"
#include "daemon/unwind/rule_cache.h"

namespace op {

/// Keeps one image's unwind rules from run to run, in the cache of os/cache.h. Only the thread that drains
/// the rings uses it, and the cache is read and written by file calls.
class lasting_rules {
public:
    /// The rules of earlier runs, once, as soon as they are read. `file` is null while it is closed.
    std::optional<rule_cache> take(const shared_file& file);
    /// Does nothing unless they are clearly more than take() gave.
    void store(const rule_cache& rules) const;

private:
    struct cache_entry {
        std::optional<std::string> key; ///< nothing if the file cannot be identified
        rule_cache rules;
    };
    static std::optional<cache_entry> load(const program_file& file);

    loaded_part<cache_entry> entry_;
    bool is_settled_ = false; ///< take() has nothing more to give
    std::optional<std::string> key_;
    size_t stored_ranges_ = 0;
};

} // namespace op
