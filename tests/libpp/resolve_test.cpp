#include "libpp/commands/archive_plan.h"
#include "tests/libpp/laid_session.h"

#include <gmock/gmock.h>

/// Images whose files are compiled for the test: kernel modules and the vDSO.
namespace op {
namespace {

constexpr const char* build_id_flag = "--build-id=0x0123456789abcdef";
constexpr const char* linked_build_id = "\x01\x23\x45\x67\x89\xab\xcd\xef";

/// Makes m.ko. It has ftrace's NOPs, and placeholders for the stub sections, as a real module does.
void build_module(const scratch& place, const std::string& compiler, const std::string& source)
{
    place.write("inner.h", "extern volatile int sink;\nstatic inline void inner(void) { sink++; }\n");
    place.write("m.c", source +
                           "__asm__(\".pushsection .plt,\\\"ax\\\"; .byte 0; .popsection;\"\n"
                           "\".pushsection .text.ftrace_trampoline,\\\"ax\\\"; .byte 0; .popsection\");\n");
    run_in(place, strf("{} -O2 -g -fpatchable-function-entry=2 -c m.c && ld.lld -r {} m.o -o m.ko", compiler,
                       build_id_flag));
}

image built_module_section(const std::string& section)
{
    return {.kind = image_kind::module, .name = "m", .section = section, .content = {linked_build_id}};
}

TEST(module_lines, a_function_has_its_own_line_behind_ftraces_nops)
{
    // The function fN is on line N. Each starts with inlined code, and ends in a tail call.
    constexpr u32 first_line = 3;
    constexpr u32 functions = 6;
    std::string source = "#include \"inner.h\"\nvoid last(int);\n";
    for (u32 line = first_line; line < first_line + functions; ++line)
        source +=
            strf("void f{0}(int n) {{ inner(); {1} last(n + {0}); }}\n", line, line % 2 ? "sink = n;" : "");

    for (const char* compiler :
         {"aarch64-linux-gnu-gcc", "aarch64-linux-gnu-gcc -fno-align-functions -mbranch-protection=standard",
          "aarch64-linux-gnu-gcc -ffunction-sections", "clang --target=aarch64-linux-gnu", "gcc", "clang"}) {
        SCOPED_TRACE(compiler);
        const scratch place;
        build_module(place, compiler, source);
        const std::string starts_and_sections =
            run_in(place, "llvm-objdump -t m.ko | awk '$3 == \"F\" { print $1, $4 }'");
        laid_session session;
        for (std::string_view rest = starts_and_sections; !rest.empty();) {
            const u64 start = parse_number(take_word(rest), 16).value_or(0);
            const std::string section(trim(take_line(rest)));
            session.add({}, built_module_section(section), start);
        }

        const profile sampled = session.resolve({.image_path = {place.path()}});
        ASSERT_EQ(sampled.sites.size(), functions);
        for (const site& entry : sampled.sites) {
            const function& entered = sampled.functions[entry.frames[0].function];
            EXPECT_EQ(entered.declared.file, place.path() + "/m.c");
            EXPECT_EQ(entered.name, strf("f{}", entered.declared.line));
            EXPECT_EQ(entry.frames[0].where, entered.declared);
        }
    }
}

TEST(module_stubs, keep_their_saved_names_when_the_file_is_given)
{
    const scratch place;
    build_module(place, "aarch64-linux-gnu-gcc", "int work(int n) { return n * 3; }\n");
    const recording_info board{.kernel_release = "6.1", .architecture = "aarch64"};
    laid_session session;
    session.add(board, built_module_section(".plt"), 16, {{link_address(12), 12, "memcpy@plt"}});
    session.add(board, built_module_section(".text.ftrace_trampoline"), 0,
                {{link_address(0), 12, "ftrace_caller@plt"}});
    session.add(board, built_module_section(".text"), 8);

    const profile sampled = session.resolve({.image_path = {place.path()}});
    EXPECT_THAT(sampled.functions, testing::ElementsAre(testing::Field(&function::name, "memcpy@plt"),
                                                        testing::Field(&function::name, "ftrace_caller@plt"),
                                                        testing::Field(&function::name, "work")));
    EXPECT_EQ(sum_of(sampled.binaries.at(0).in_stubs).count, 2U);
    EXPECT_EQ(sum_of(sampled.binaries.at(0).undescribed).count, 0U);

    testing::internal::CaptureStderr();
    EXPECT_THAT(listing_of(sampled, {.assembly = true}), testing::HasSubstr("<work>"));
    EXPECT_THAT(testing::internal::GetCapturedStderr(),
                testing::HasSubstr("2 samples have no assembly: they are in stubs"));

    archive_plan plan;
    plan_binaries(sampled, {}, plan);
    EXPECT_EQ(plan, (archive_plan{{"/lib/modules/6.1/m.ko", place.path() + "/m.ko"}}));
}

TEST(module_files, are_found_compressed_under_a_roots_lib_modules)
{
    const scratch place;
    build_module(place, "gcc", "int work(int n) { return n * 3; }\n");
    run_in(place, "gzip m.ko && install -D m.ko.gz lib/modules/6.1/kernel/drivers/m.ko.gz");
    laid_session session;
    session.add({.kernel_release = "6.1"}, built_module_section(".text"), 0);
    const profile sampled = session.resolve({.root = place.path()});
    EXPECT_EQ(sampled.functions.at(0).name, "work");
    EXPECT_EQ(sampled.binaries.at(0).opened->binary_path,
              place.path() + "/lib/modules/6.1/kernel/drivers/m.ko.gz");
}

TEST(several_machines, each_image_has_the_architecture_and_release_of_its_own_recording)
{
    const scratch place;
    build_module(place, "gcc", "int work(int n) { return n * 3; }\n");
    run_in(place, "install -D m.ko .build-id/01/23456789abcdef/elf && rm m.ko");
    const recording_info arm{.kernel_release = "5.10-arm", .architecture = "armv7l"};
    const recording_info pc{.kernel_release = "6.1-pc", .architecture = "x86_64"};
    constexpr const char* arm_bx_lr = "\x1e\xff\x2f\xe1";
    constexpr const char* x86_imul = "\x48\x0f\xaf\xc0";
    laid_session session;
    session.add(arm, {.kind = image_kind::anonymous, .name = "anon", .instance = 1}, 0,
                {{link_address(0), 4, "on_arm"}, arm_bx_lr});
    session.add(pc, {.kind = image_kind::anonymous, .name = "anon", .instance = 2}, 0,
                {{link_address(0), 4, "on_pc"}, x86_imul});
    session.add(pc, built_module_section(".text"), 0);

    const profile sampled = session.resolve({.image_path = {place.path()}});
    EXPECT_THAT(listing_of(sampled, {.assembly = true}),
                testing::ContainsRegex("littlearm.*<on_arm>.*bx\tlr.*x86-64.*<on_pc>.*imul"));
    archive_plan plan;
    plan_binaries(sampled, {}, plan);
    EXPECT_TRUE(plan.contains("/lib/modules/6.1-pc/m.ko"));
}

TEST(vdso, one_without_bytes_is_found_in_perfs_cache)
{
    const scratch place;
    place.write("v.c", "int vdso_time(void) { return 1; }\n");
    run_in(place,
           strf("gcc -shared -fPIC -s -Wl,{} v.c -o v && install -D v .build-id/01/23456789abcdef/vdso",
                build_id_flag));
    const std::string address = run_in(place, "nm -D v | awk '$3 == \"vdso_time\" { printf \"%s\", $1 }'");
    laid_session session;
    session.add({}, {.kind = image_kind::unknown, .name = "[vdso]", .content = {linked_build_id}},
                parse_number(address, 16).value_or(0));
    EXPECT_EQ(session.resolve({.image_path = {place.path()}}).functions.at(0).name, "vdso_time");
}

} // namespace
} // namespace op
