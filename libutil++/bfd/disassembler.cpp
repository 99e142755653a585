#include "libutil++/bfd/disassembler.h"

#include "libutil++/base/bytes.h"
#include "libutil++/bfd/bfd_handle.h"

#include <cstdarg>

#include <dis-asm.h>

namespace op {
namespace {

struct architecture_names {
    u16 machine;
    const char* narrow; ///< libbfd's names
    const char* wide;
    const char* format;
};

constexpr architecture_names known_architectures[] = {
    {EM_X86_64, "i386:x64-32", "i386:x86-64", "elf64-x86-64"},
    {EM_386, "i386", "i386", "elf32-i386"},
    {EM_ARM, "arm", "arm", "elf32-littlearm"},
    {EM_AARCH64, "aarch64", "aarch64", "elf64-littleaarch64"},
    {EM_RISCV, "riscv:rv32", "riscv:rv64", "elf-riscv"},
    {EM_PPC, "powerpc:common", "powerpc:common", "elf32-powerpc"},
    {EM_PPC64, "powerpc:common64", "powerpc:common64", "elf64-powerpc"},
    {EM_S390, "s390:31-bit", "s390:64-bit", "elf-s390"}};

const architecture_names* names_of_machine(u16 machine)
{
    for (const architecture_names& names : known_architectures)
        if (names.machine == machine)
            return &names;
    return nullptr;
}

struct instruction_sink {
    const code_to_disassemble& code;
    instruction current;

    int append(const char* pattern, va_list arguments)
    {
        char piece[512];
        const int length = std::vsnprintf(piece, sizeof piece, pattern, arguments);
        current.text += piece;
        return length;
    }
};

int print_plain(void* sink, const char* pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    const int length = static_cast<instruction_sink*>(sink)->append(pattern, arguments);
    va_end(arguments);
    return length;
}

#ifdef STYLED_DISASSEMBLY
int print_styled(void* sink, disassembler_style, const char* pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    const int length = static_cast<instruction_sink*>(sink)->append(pattern, arguments);
    va_end(arguments);
    return length;
}
#endif

void print_target(bfd_vma target, disassemble_info* info)
{
    auto& sink = *static_cast<instruction_sink*>(info->stream);
    sink.current.text += sink.code.describe(link_address(target), sink.current.address);
}

} // namespace

std::string format_name_of(u16 machine)
{
    const architecture_names* names = names_of_machine(machine);
    return names ? names->format : "elf";
}

std::vector<instruction> disassemble_code(const code_to_disassemble& code)
{
    const architecture_names* names = names_of_machine(code.machine);
    const bfd_arch_info_type* arch =
        names ? bfd_scan_arch(code.is_64_bit ? names->wide : names->narrow) : nullptr;
    const disassembler_ftype decode =
        arch ? disassembler(arch->arch, code.big_endian, arch->mach, nullptr) : nullptr;
    if (!decode)
        fail("this libbfd cannot disassemble {} code; build opsuite with binutils-multiarch-dev installed",
             names ? names->wide : strf("machine {}", code.machine));

    instruction_sink sink{code};
    disassemble_info info{};
#ifdef STYLED_DISASSEMBLY
    init_disassemble_info(&info, &sink, print_plain, print_styled);
#else
    init_disassemble_info(&info, &sink, print_plain);
#endif
    std::string buffer(code.bytes);
    info.arch = arch->arch;
    info.mach = arch->mach;
    info.endian = info.endian_code = code.big_endian ? BFD_ENDIAN_BIG : BFD_ENDIAN_LITTLE;
    info.buffer = reinterpret_cast<bfd_byte*>(buffer.data());
    info.buffer_vma = code.start.value;
    info.buffer_length = buffer.size();
    info.print_address_func = print_target;
    info.memory_error_func = [](int, bfd_vma, disassemble_info*) {};
    disassemble_init_for_target(&info);

    std::vector<instruction> listing;
    for (size_t at = 0; at < buffer.size(); at += listing.back().bytes.size()) {
        sink.current = {code.start + at};
        const char kind = code.kind_at ? code.kind_at(sink.current.address) : '\0';
        // ARM's decoder forgets the options after each instruction, and remembers their effect.
        const std::string options = code.machine != EM_ARM
                                        ? code.options
                                        : strf("{}force-thumb{}{}", kind == 't' ? "" : "no-",
                                               code.options.empty() ? "" : ",", code.options);
        info.disassembler_options = options.empty() ? nullptr : options.c_str();
        int size = kind == 'd' ? 0 : decode(sink.current.address.value, &info);
        if (size <= 0) {
            const bool word = kind == 'd' && sink.current.address.value % 4 == 0 && at + 4 <= buffer.size();
            byte_reader data(code.bytes.substr(at), code.big_endian ? std::endian::big : std::endian::little);
            sink.current.text =
                word ? strf(".word\t{:#010x}", data.get<u32>()) : strf(".byte\t{:#04x}", data.get<u8>());
            size = word ? 4 : 1;
        }
        sink.current.bytes = code.bytes.substr(at, static_cast<size_t>(size));
        sink.current.text = trim(sink.current.text);
        listing.push_back(std::move(sink.current));
    }
    disassemble_free_target(&info);
    return listing;
}

} // namespace op
