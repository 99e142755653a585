// RISC-V. Its files can be disassembled; its stacks are not unwound, and its PLT stubs get no names.
#include "libutil++/arch/table.h"

#include <elf.h>

namespace op {

constinit const architecture riscv_architecture{
    .title = "RISC-V",
    .elf_machine = EM_RISCV,
    .disassembly = {.name_for_32_bit = "riscv:rv32",
                    .name_for_64_bit = "riscv:rv64",
                    .file_format = "elf-riscv"},
};

} // namespace op
