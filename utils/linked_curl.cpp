// A static oppush links libcurl. This takes the place of libutil++/net/loaded_curl.cpp.
#include "libutil++/net/curl_functions.h"

#include <cstdio>
#include <cstdlib>

namespace op {

const curl_functions& libcurl()
{
#define OPSUITE_CURL_ADDRESS(name) &curl_##name,
    static const curl_functions functions{OPSUITE_CURL_FUNCTIONS(OPSUITE_CURL_ADDRESS)};
    return functions;
}

} // namespace op

// static_curl.cmake sends libcurl's calls to the libraries that it leaves out here.
extern "C" long opsuite_return_zero()
{
    return 0;
}

extern "C" void opsuite_left_out_of_curl()
{
    std::fputs("oppush: this static build speaks only plain HTTP/1.1 and TLS; check the URL and the proxy\n",
               stderr);
    std::_Exit(1);
}
