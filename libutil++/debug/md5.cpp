#include "libutil++/debug/md5.h"

// From libiberty. Fedora installs the library without this function's header.
extern "C" void* md5_buffer(const char* bytes, size_t size, void* digest);

namespace op {

std::string md5_of(std::string_view bytes)
{
    std::string digest(16, '\0');
    md5_buffer(bytes.data(), bytes.size(), digest.data());
    return digest;
}

} // namespace op
