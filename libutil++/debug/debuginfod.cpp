#include "libutil++/debug/debuginfod.h"

#include "libutil++/elf/fingerprint.h"

#include <cstdlib>

#include <dlfcn.h>

namespace op {
namespace {

/// Null if libdebuginfod is not installed. It is loaded only when it is wanted, since it brings in libcurl,
/// which would double the time that a report takes to start.
template <typename Function>
Function* debuginfod_function([[maybe_unused]] const char* name)
{
#ifdef OPSUITE_STATIC
    return nullptr;
#else
    static void* const library = dlopen("libdebuginfod.so.1", RTLD_NOW);
    return library ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
#endif
}

/// Calls one of the debuginfod_find_*() functions. `extra` are its arguments after the build-id.
template <typename... Extra>
named_file ask_debuginfod(const char* function_name, std::string_view build_id, Extra... extra)
{
    if (!debuginfod_is_wanted() || !debuginfod_is_available())
        return {};
    if (build_id.size() < fingerprint::shortest_strong_id)
        return {};
    static void* const client = debuginfod_function<void*()>("debuginfod_begin")();
    const auto find = debuginfod_function<int(void*, const char*, int, Extra..., char**)>(function_name);
    if (!client || !find)
        return {};
    char* cache_path = nullptr;
    const unique_fd download(
        find(client, build_id.data(), static_cast<int>(build_id.size()), extra..., &cache_path));
    const std::string path = cache_path ? cache_path : "";
    std::free(cache_path);
    if (!download)
        return {};
    // A fresh download is open for writing, which libbfd refuses, so it is opened again.
    return {open_regular(path), path};
}

} // namespace

bool debuginfod_is_wanted()
{
    const char* urls = std::getenv("DEBUGINFOD_URLS");
    return urls && !trim(urls).empty();
}

bool debuginfod_is_built_in()
{
#ifdef OPSUITE_STATIC
    return false;
#else
    return true;
#endif
}

bool debuginfod_is_available()
{
    return debuginfod_function<void*()>("debuginfod_begin") != nullptr;
}

named_file fetch_from_debuginfod(std::string_view build_id, bool debug_file)
{
    return ask_debuginfod(debug_file ? "debuginfod_find_debuginfo" : "debuginfod_find_executable", build_id);
}

named_file fetch_source_from_debuginfod(std::string_view build_id, const std::string& path)
{
    return ask_debuginfod("debuginfod_find_source", build_id, path.c_str());
}

} // namespace op
