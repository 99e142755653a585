#include "daemon/import/build_id_cache.h"

#include "libutil++/elf/debug_file.h"
#include "libutil++/elf/elf_file.h"

#include <cstdlib>

namespace op {
namespace {

/// A link to the folder of this build's files. Before perf 4.8, it led to the one file itself.
std::string cache_entry_for(const std::string& build_id)
{
    const char* const chosen = std::getenv("PERF_BUILDID_DIR");
    const char* const home = std::getenv("HOME");
    if (build_id.empty() || (!chosen && !home))
        return "";
    return (chosen ? chosen : strf("{}/.debug", home)) + build_id_path(build_id, "");
}

} // namespace

bool is_same_build_id(std::string recorded, std::string found)
{
    recorded.resize(20);
    found.resize(20);
    return recorded == found;
}

unique_fd open_cached_binary(const std::string& build_id)
{
    const std::string entry = cache_entry_for(build_id);
    if (entry.empty())
        return {};
    for (const char* name : {"/elf", "/vdso", ""}) {
        unique_fd file = open_regular(entry + name);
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
    return !entry.empty() && open_regular(entry + "/kallsyms") ? entry + "/kallsyms" : "";
}

} // namespace op
