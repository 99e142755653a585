#include "libutil++/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace op {

u64 hash_bytes(std::string_view bytes, u64 seed)
{
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

} // namespace op
