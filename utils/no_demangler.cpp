// A trimmed oprofiled has this in the place of the C++ library's demangler, whose one use there is to print
// the type of an exception that nothing catches. That type is then printed as it is mangled.
#include <cxxabi.h>

char* abi::__cxa_demangle(const char* /*name*/, char* /*buffer*/, size_t* /*length*/, int* status)
{
    constexpr int not_a_valid_name = -2;
    if (status)
        *status = not_a_valid_name;
    return nullptr;
}
