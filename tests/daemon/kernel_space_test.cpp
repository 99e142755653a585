#include "tests/daemon/kernel_fixture.h"

namespace op {
namespace {

std::string many_kernel_lines(size_t last_names_length)
{
    std::string text = "c0000000 T _stext\n";
    for (u64 i = 1; i < 1000; ++i)
        text += strf("{:x} t function_{}\n", 0xc0000000 + 16 * i, i);
    return text + strf("c0100000 T {}\n", std::string(last_names_length, 'x'));
}

TEST_F(laid_kernel, names_the_first_module_wherever_in_a_line_the_reader_lands)
{
    for (size_t length = 1; length < 30; ++length) {
        const std::string own = many_kernel_lines(length);
        const std::string others = length % 2 == 0 ? "" : "bf800000 t bpf_prog_0123456789abcdef\t[bpf]\n";
        list_modules("");
        start(own + others);
        for (const std::string name : {"first", "second", "third"}) {
            change_kallsyms(own + strf("bf000000 t in_{0}\t[{0}]\n", name) + others);
            list_modules(name + " 4096 0 - Live 0xbf000000\n");
            kernel->begin_pass();
            ASSERT_EQ(name_at(0xbf000010), "in_" + name) << length;
            list_modules("");
            kernel->begin_pass();
        }
    }
}

TEST_F(laid_kernel, names_a_module_where_bpf_programs_are_listed_without_a_tag)
{
    const std::string own = many_kernel_lines(1);
    std::string programs, module;
    for (u64 i = 0; i < 300; ++i) {
        programs += strf("{:x} t bpf_prog_{:016x}\n", 0xc0200000 + 256 * i, i);
        module += strf("{:x} t work_{}\t[driver]\n", 0xbf000000 + 8 * i, i);
    }
    list_modules("");
    start(own + programs);
    change_kallsyms(own + module + programs);
    list_modules("driver 4096 0 - Live 0xbf000000\n");
    kernel->begin_pass();
    EXPECT_EQ(name_at(0xbf000008), "work_1");
}

TEST_F(laid_kernel, keeps_one_image_for_an_early_bpf_program)
{
    start("c0000000 T _stext\nc0000200 D _etext\nbf000000 t bpf_prog_early\t[bpf]\n");
    const image_pointer lower = kernel->locate(runtime_address(0xbf000010)).image->shared_from_this();
    const code_place higher = kernel->locate(runtime_address(0xbf000080));
    EXPECT_EQ(higher.image, lower.get());
    EXPECT_EQ(higher.where.as_offset(), file_offset(0x80));
    EXPECT_EQ(kernel->locate(runtime_address(0xbf000010)).image, lower.get());
}

TEST_F(laid_kernel, never_grows_an_early_bpf_program_over_a_later_one)
{
    start("c0000000 T _stext\nc0000200 D _etext\nbf000000 t bpf_prog_early\t[bpf]\n");
    kernel->on_ksymbol(0xbf000100, 0x40, "bpf_prog_later", false);
    EXPECT_EQ(name_at(0xbf000200), "");
    EXPECT_EQ(name_at(0xbf000110), "bpf_prog_later");
    EXPECT_EQ(name_at(0xbf000010), "bpf_prog_early");
}

struct stubs_in_a_module : laid_kernel {
    static constexpr u64 plt = 0xffff800001000600;

    void load()
    {
        list_modules("driver 16384 0 - Live 0xffff800001000000\n");
        root.write("sys/module/driver/sections/.text", "0xffff800001000000");
        root.write("sys/module/driver/sections/.plt", "0xffff800001000600");
        root.write("sys/module/driver/sections/.text.ftrace_trampoline", "0xffff800001000700");
        root.write("sys/module/driver/sections/.rodata", "0xffff800001001000");
        start("ffff800000100000 T _stext\nffff800000102340 T below\nffff800000102400 D _etext\n"
              "ffff800001000000 t work\t[driver]\n");
    }

    void lay_kcore(std::initializer_list<u32> code) const
    {
        constexpr u64 headers = sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr);
        const Elf64_Ehdr file{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                              .e_type = ET_CORE,
                              .e_machine = EM_AARCH64,
                              .e_version = EV_CURRENT,
                              .e_phoff = sizeof(Elf64_Ehdr),
                              .e_phentsize = sizeof(Elf64_Phdr),
                              .e_phnum = 1};
        const Elf64_Phdr segment{
            .p_type = PT_LOAD, .p_offset = headers, .p_vaddr = plt, .p_filesz = 4 * code.size()};
        byte_writer out;
        out.raw({reinterpret_cast<const char*>(&file), sizeof file});
        out.raw({reinterpret_cast<const char*>(&segment), sizeof segment});
        for (const u32 word : code)
            out.put(word);
        root.write("proc/kcore", out.data);
    }
};

TEST_F(stubs_in_a_module, are_called_what_they_are_where_memory_cannot_be_read)
{
    load();
    EXPECT_EQ(name_at(plt - 4), "work");
    EXPECT_EQ(name_at(plt + 12), "(PLT stubs)");
    EXPECT_EQ(name_at(plt + 0x100), "(ftrace trampoline)");
}

TEST_F(stubs_in_a_module, get_their_targets_names_only_if_they_lead_to_a_functions_start)
{
    lay_kcore({0xd0ff8810, 0x910d0210, 0xd61f0200,   // to below
               0xd0ff8810, 0x910d1210, 0xd61f0200,   // to below + 4
               0xd0ff8810, 0x910d0210, 0x17fffff0,   // a veneer for adrp, which jumps back
               0x90000010, 0x91000210, 0xd61f0200}); // to work
    load();
    EXPECT_EQ(name_at(plt + 8), "below@plt");
    EXPECT_EQ(name_at(plt + 12), "(PLT stubs)");
    EXPECT_EQ(name_at(plt + 24), "(PLT stubs)");
    EXPECT_EQ(name_at(plt + 36), "work@plt");
    EXPECT_EQ(name_at(plt + 48), "(PLT stubs)");
}

} // namespace
} // namespace op
