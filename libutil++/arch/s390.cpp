// IBM Z. Its files can be disassembled; its stacks are not unwound, and its PLT stubs get no names.
#include "libutil++/arch/table.h"

#include <elf.h>

namespace op {

constinit const architecture s390_architecture{
    .title = "s390",
    .elf_machine = EM_S390,
    .disassembly = {.name_for_32_bit = "s390:31-bit",
                    .name_for_64_bit = "s390:64-bit",
                    .file_format = "elf-s390"},
};

} // namespace op
