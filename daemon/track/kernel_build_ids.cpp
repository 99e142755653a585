#include "daemon/track/kernel_build_ids.h"

#include "libutil++/base/format.h"
#include "libutil++/elf/elf_file.h"

#include <bit>

namespace op {
namespace {

std::optional<std::string> build_id_in_sysfs_file(const system_view& system, std::string_view path)
{
    const std::optional<std::string> notes = read_file(system.path(path));
    if (!notes || notes->empty())
        return std::nullopt;
    return build_id_in_notes(*notes, std::endian::native == std::endian::big);
}

} // namespace

std::string kernel_build_id(const system_view& system)
{
    return build_id_in_sysfs_file(system, "/sys/kernel/notes").value_or("");
}

std::optional<std::string> module_build_id(const system_view& system, std::string_view module_name)
{
    return build_id_in_sysfs_file(system, strf("/sys/module/{}/notes/.note.gnu.build-id", module_name));
}

} // namespace op
