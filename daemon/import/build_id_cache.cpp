#include "daemon/import/build_id_cache.h"

#include "libutil++/elf/build_id.h"
#include "libutil++/elf/debug_file.h"
#include "libutil++/elf/elf_file.h"

#include <cstdlib>

namespace op {
namespace {

/// The cache's link to the folder of this build's files; empty if there is no cache or no build-id. Before
/// perf 4.8, the link led to the binary itself.
std::string cache_entry_for(const std::string& build_id)
{
    if (build_id.empty())
        return "";
    if (const char* const chosen = std::getenv("PERF_BUILDID_DIR"))
        return chosen + build_id_path(build_id, "");
    if (const char* const home = std::getenv("HOME"))
        return strf("{}/.debug{}", home, build_id_path(build_id, ""));
    return "";
}

} // namespace

unique_fd open_cached_binary(const std::string& build_id)
{
    const std::string entry = cache_entry_for(build_id);
    if (entry.empty())
        return {};
    for (const std::string& path : {entry + "/elf", entry + "/vdso", entry}) {
        unique_fd file = open_regular(path);
        // The copy may be a hard link, which changes when its original is overwritten.
        const auto elf = file ? elf_file::read(file.get()) : std::nullopt;
        if (elf && is_same_build_id(build_id, elf->build_id()))
            return file;
    }
    return {};
}

std::string cached_kallsyms_path(const std::string& build_id)
{
    const std::string entry = cache_entry_for(build_id);
    if (entry.empty())
        return "";
    const std::string path = entry + "/kallsyms";
    return open_regular(path) ? path : "";
}

} // namespace op
