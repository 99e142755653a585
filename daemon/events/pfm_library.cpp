#include "daemon/events/pfm_library.h"

#include "daemon/events/pfm.h"
#include "libutil++/base/error.h"

#include <dlfcn.h>

namespace op {

#ifdef OPSUITE_STATIC

void unload_pfm() {}

#else

namespace {

void* loaded_pfm = nullptr;

} // namespace

void* pfm_function(const char* name)
{
    if (!loaded_pfm)
        loaded_pfm = dlopen("libpfm.so.4", RTLD_NOW);
    void* const function = loaded_pfm ? dlsym(loaded_pfm, name) : nullptr;
    if (!function)
        fail("cannot look up the CPU's events: {}; install libpfm4", dlerror());
    return function;
}

void unload_pfm()
{
    if (!loaded_pfm)
        return;
    OP_PFM(pfm_terminate)();
    dlclose(loaded_pfm);
    loaded_pfm = nullptr;
}

#endif

} // namespace op
