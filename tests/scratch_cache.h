#pragma once

#include "libutil++/os/cache.h"
#include "tests/fixtures.h"

namespace op {

/// No unit test may meet the cache of the user who runs it.
inline const int caches_are_off_by_default = setenv("OPSUITE_CACHE_DIR", "", 1);

/// Turns the cache on while it lives, in a folder of its own.
class scratch_cache : public scratch {
public:
    scratch_cache() { setenv("OPSUITE_CACHE_DIR", path().c_str(), 1); }
    scratch_cache(const scratch_cache&) = delete;
    scratch_cache& operator=(const scratch_cache&) = delete;
    ~scratch_cache() { setenv("OPSUITE_CACHE_DIR", "", 1); }
};

/// Waits until a new file is old enough to be cached. The cache must be on.
inline std::string settled_version_of(const std::string& path)
{
    const unique_fd file = open_regular(path);
    while (true) {
        if (std::optional<std::string> version = version_of_file(file.get()))
            return *version;
        sleep_for(10 * millisecond);
    }
}

} // namespace op
