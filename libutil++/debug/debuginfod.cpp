#include "libutil++/debug/debuginfod.h"

#include <cstdlib>

#include <dlfcn.h>

namespace op {
namespace {

/// The library is loaded only when it is wanted: with libcurl it would double the time that a report takes to
/// start.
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

template <typename... Extra>
named_file ask_debuginfod(const char* function, std::string_view build_id, Extra... extra)
{
    if (!debuginfod_is_wanted() || !debuginfod_is_available() || build_id.size() < 8)
        return {};
    static void* const client = debuginfod_function<void*()>("debuginfod_begin")();
    const auto find = debuginfod_function<int(void*, const char*, int, Extra..., char**)>(function);
    char* path = nullptr;
    named_file found{unique_fd(
        client && find ? find(client, build_id.data(), static_cast<int>(build_id.size()), extra..., &path)
                       : -1)};
    found.path = path ? path : "";
    if (found) // a fresh download comes open for writing, which libbfd refuses
        found.fd = open_regular(found.path);
    std::free(path);
    return found;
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
