#include "libutil++/bfd/bfd_handle.h"

#include "libutil++/os/file.h"

#include <mutex>

#include <elf.h>
#include <unistd.h>

namespace op {
namespace {

void start_libbfd()
{
    bfd_init();
    bfd_set_error_handler([](const char*, va_list) {}); // its messages would quote untrusted names
}

/// libbfd's generic target for this ELF class and byte order, such as "elf64-little".
std::string generic_bfd_target(std::string_view ident)
{
    const int bits = ident[EI_CLASS] == ELFCLASS64 ? 64 : 32;
    const char* byte_order = ident[EI_DATA] == ELFDATA2MSB ? "big" : "little";
    return strf("elf{}-{}", bits, byte_order);
}

} // namespace

bfd_handle open_bfd(int fd)
{
    static std::once_flag started;
    std::call_once(started, start_libbfd);
    const std::string ident = read_at(fd, 0, EI_NIDENT);
    if (ident.size() <= EI_DATA)
        return {nullptr, bfd_close};
    lseek(fd, 0, SEEK_SET); // libbfd starts to read where the descriptor stands
    // Naming the target saves a search through some hundreds of them, and keeps the file away from the
    // parsers of other formats.
    bfd_handle file(bfd_fdopenr("image", generic_bfd_target(ident).c_str(), dup(fd)), bfd_close);
    if (file && !bfd_check_format(file.get(), bfd_object))
        file.reset();
    return file;
}

} // namespace op
