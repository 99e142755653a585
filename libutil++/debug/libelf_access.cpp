// The members of elf_file that call libelf. They are here so that the collector builds without elfutils.
#include "libutil++/debug/libelf_access.h"

#include "libutil++/elf/elf_source.h"

namespace op {
namespace {

void start_libelf()
{
    [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
}

} // namespace

std::optional<elf_file> elf_file::map(int fd)
{
    start_libelf();
    auto from = std::make_shared<source>();
    from->libelf = {elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, nullptr), elf_end};
    if (elf_kind(from->libelf.get()) != ELF_K_ELF)
        return std::nullopt;
    size_t size = 0;
    const char* bytes = elf_rawfile(from->libelf.get(), &size);
    if (!bytes) // it does not fit the address space
        return read(fd);
    from->memory = {bytes, size};
    from->size = size;
    return decode(std::move(from));
}

Elf* elf_file::handle() const
{
    source& from = *source_;
    if (!from.libelf && from.part.start == 0) {
        start_libelf();
        Elf* const opened = from.memory.empty()
                                ? elf_begin(from.fd, ELF_C_READ, nullptr)
                                : elf_memory(const_cast<char*>(from.memory.data()), from.memory.size());
        from.libelf = {opened, elf_end};
    }
    return from.libelf.get();
}

Elf_Scn* elf_file::handle(const elf_section& section) const
{
    return elf_getscn(handle(), section.index);
}

} // namespace op
