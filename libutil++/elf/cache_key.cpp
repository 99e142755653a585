#include "libutil++/elf/cache_key.h"

#include "libutil++/elf/fingerprint.h"
#include "libutil++/os/cache.h"

namespace op {

std::optional<std::string> cache_key_of(int fd, const elf_file& elf)
{
    const std::optional<std::string> version = version_of_file(fd);
    if (!version)
        return std::nullopt;
    const std::string build_id = elf.build_id();
    if (build_id.size() < fingerprint::shortest_strong_id)
        return std::nullopt;
    return strf("{}{} {} ", *version, elf.part().start, to_hex(build_id));
}

} // namespace op
