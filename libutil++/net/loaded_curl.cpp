#include "libutil++/base/error.h"
#include "libutil++/net/curl_functions.h"

#include <dlfcn.h>

namespace op {
namespace {

curl_functions load_curl()
{
#ifdef OPSUITE_STATIC
    fail("this static build has no HTTP client; use the commands of a workstation");
#else
    void* const library = dlopen("libcurl.so.4", RTLD_NOW);
    if (!library)
        fail("cannot load libcurl: {}; install libcurl4", dlerror());
    const auto find = [&](const char* name) {
        void* const function = dlsym(library, name);
        if (!function)
            fail("this libcurl lacks {}; install version 7.56 or a later one", name);
        return function;
    };
#define OPSUITE_CURL_LOOKUP(name) reinterpret_cast<decltype(&curl_##name)>(find("curl_" #name)),
    return {OPSUITE_CURL_FUNCTIONS(OPSUITE_CURL_LOOKUP)};
#endif
}

} // namespace

const curl_functions& libcurl()
{
    static const curl_functions functions = load_curl();
    return functions;
}

} // namespace op
