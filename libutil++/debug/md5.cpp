#include "libutil++/debug/md5.h"

// From libiberty. Fedora installs the library without this function's header.
extern "C" void* md5_buffer(const char* bytes, size_t size, void* digest);

namespace op {

std::string md5_of(std::string_view bytes)
{
    constexpr size_t digest_size = 16;
    std::string digest(digest_size, '\0');
    md5_buffer(bytes.data(), bytes.size(), digest.data());
    return digest;
}

} // namespace op
