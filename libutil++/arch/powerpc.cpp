// PowerPC. Its files can be disassembled; its stacks are not unwound, and its PLT stubs get no names.
#include "libutil++/arch/table.h"

#include <elf.h>

namespace op {

constinit const architecture powerpc64_architecture{
    .title = "64-bit PowerPC",
    .elf_machine = EM_PPC64,
    .disassembly = {.name_for_32_bit = "powerpc:common64",
                    .name_for_64_bit = "powerpc:common64",
                    .file_format = "elf64-powerpc"},
};

constinit const architecture powerpc_architecture{
    .title = "32-bit PowerPC",
    .elf_machine = EM_PPC,
    .word_size = 4,
    .disassembly = {.name_for_32_bit = "powerpc:common",
                    .name_for_64_bit = "powerpc:common",
                    .file_format = "elf32-powerpc"},
};

} // namespace op
