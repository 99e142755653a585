#include "libpp/annotate/listing.h"
#include "libpp/commands/archive_plan.h"
#include "libpp/profile/build_profile.h"
#include "libutil++/debug/md5.h"
#include "tests/fixtures.h"

#include <gmock/gmock.h>

namespace op {
namespace {

using testing::HasSubstr;

/// A session that is laid by hand, with one sample at each place that is added.
class laid_session {
public:
    void add(const recording_info& recording, const image& holder, u64 place, const saved_symbol& name = {})
    {
        loaded_samples& samples = data_.samples;
        samples.events.add(test_info().events[0]);
        const u32 where = samples.contexts.add({.recording = data_.recordings.add(recording)});
        image_samples& sampled = samples.images[samples.image_number(holder)];
        sampled.counts.add(where, place, {1, 1});
        if (name.function.size != 0)
            sampled.symbols[name.function.start.value] = name;
    }

    profile resolve(const std::string& image_path)
    {
        opener_.emplace(search_places{.image_path = {image_path}});
        return build_profile(data_, {}, {.symbols = true, .addresses = true, .lines = true, .code = true},
                             *opener_);
    }

private:
    session_contents data_;
    std::optional<image_opener> opener_;
};

std::string assembly_of(const profile& p, const scratch& place)
{
    output out(place.path() + "/listing");
    write_annotated_assembly(p, {.assembly = true}, out);
    return read_file(place.path() + "/listing").value_or("");
}

/// The stub sections are placeholders, as in a real module.
std::string build_module(const scratch& place, const std::string& compiler, const std::string& source)
{
    place.write("inner.h", "extern volatile int sink;\nstatic inline void inner(void) { sink++; }\n");
    place.write("m.c", source +
                           "__asm__(\".pushsection .plt,\\\"ax\\\"; .byte 0; .popsection;\"\n"
                           "\".pushsection .text.ftrace_trampoline,\\\"ax\\\"; .byte 0; .popsection\");\n");
    output_of(strf("cd {} && {} -O2 -g -fpatchable-function-entry=2 -c m.c && "
                   "ld.lld -r --build-id=0x0123456789abcdef m.o -o m.ko",
                   place.path(), compiler));
    return "\x01\x23\x45\x67\x89\xab\xcd\xef";
}

TEST(module_lines, a_function_has_its_own_line_behind_ftraces_nops)
{
    // Each function opens on the line of its number, starts with inlined code, and ends in a tail call.
    std::string source = "#include \"inner.h\"\nvoid last(int);\n";
    constexpr u32 first_line = 3, functions = 6;
    for (u32 line = first_line; line < first_line + functions; ++line)
        source += strf("void f{}(int n) {{ inner(); {} last(n + {}); }}\n", line, line % 2 ? "sink = n;" : "",
                       line);
    for (const char* compiler :
         {"aarch64-linux-gnu-gcc", "aarch64-linux-gnu-gcc -fno-align-functions -mbranch-protection=standard",
          "aarch64-linux-gnu-gcc -ffunction-sections", "clang --target=aarch64-linux-gnu", "gcc", "clang"}) {
        const scratch place;
        const std::string id = build_module(place, compiler, source);
        const std::string listed =
            output_of(strf("llvm-objdump -t {}/m.ko | awk '$3 == \"F\" {{ print $1, $4 }}'", place.path()));
        laid_session session;
        for (std::string_view rest = listed; !rest.empty();) {
            const u64 start = parse_number(take_word(rest), 16).value_or(0);
            const std::string section(trim(take_line(rest)));
            session.add({}, {image_kind::module, "m", section, {id}}, start);
        }
        const profile p = session.resolve(place.path());
        ASSERT_EQ(p.sites.size(), functions) << compiler;
        for (const site& entry : p.sites) {
            const function& f = p.functions[entry.frames[0].function];
            EXPECT_EQ(strf("{}/m.c f{}", place.path(), f.declared.line), f.declared.file + " " + f.name)
                << compiler;
            EXPECT_EQ(entry.frames[0].where, f.declared) << compiler;
        }
    }
}

TEST(module_stubs, keep_their_saved_names_when_the_file_is_given)
{
    const scratch place;
    const std::string id =
        build_module(place, "aarch64-linux-gnu-gcc", "int work(int n) { return n * 3; }\n");
    laid_session session;
    const recording_info board{.kernel_release = "6.1", .architecture = "aarch64"};
    session.add(board, {image_kind::module, "m", ".plt", {id}}, 16, {{link_address(12), 12, "memcpy@plt"}});
    session.add(board, {image_kind::module, "m", ".text.ftrace_trampoline", {id}}, 0,
                {{link_address(0), 12, "ftrace_caller@plt"}});
    session.add(board, {image_kind::module, "m", ".text", {id}}, 8);
    const profile p = session.resolve(place.path());
    EXPECT_THAT(p.functions, testing::ElementsAre(testing::Field(&function::name, "memcpy@plt"),
                                                  testing::Field(&function::name, "ftrace_caller@plt"),
                                                  testing::Field(&function::name, "work")));
    EXPECT_EQ(p.binaries.at(0).in_stubs, 2U);
    EXPECT_EQ(p.binaries.at(0).undescribed, 0U);
    testing::internal::CaptureStderr();
    EXPECT_THAT(assembly_of(p, place), HasSubstr("<work>"));
    EXPECT_THAT(testing::internal::GetCapturedStderr(),
                HasSubstr("2 samples have no assembly: they are in stubs"));
    archive_plan plan;
    plan_binaries(p, {}, plan);
    EXPECT_EQ(plan, (archive_plan{{"/lib/modules/6.1/m.ko", place.path() + "/m.ko"}}));
}

TEST(module_names, twins_in_kallsyms_are_all_shown_but_an_entry_point_is_none)
{
    const scratch place;
    laid_session session;
    session.add({}, {image_kind::module, "m", ".text"}, 0, {{link_address(0), 8, "rx_poll", {"tx_poll"}}});
    session.add({}, {image_kind::module, "m", ".text"}, 8, {{link_address(8), 8, "m_init", {"init_module"}}});
    const profile p = session.resolve(place.path());
    EXPECT_EQ(p.functions.at(0).name, "rx_poll|tx_poll");
    EXPECT_EQ(p.functions.at(1).name, "m_init");
}

TEST(several_machines, each_image_has_the_architecture_and_release_of_its_own_recording)
{
    const scratch place;
    const std::string id = build_module(place, "gcc", "int work(int n) { return n * 3; }\n");
    output_of(strf("cd {} && install -D m.ko .build-id/01/23456789abcdef/elf && rm m.ko", place.path()));
    const recording_info arm{.kernel_release = "5.10-arm", .architecture = "armv7l"};
    const recording_info pc{.kernel_release = "6.1-pc", .architecture = "x86_64"};
    laid_session session;
    session.add(arm, {.kind = image_kind::anonymous, .name = "anon", .instance = 1}, 0,
                {{link_address(0), 4, "on_arm"}, "\x1e\xff\x2f\xe1"});
    session.add(pc, {.kind = image_kind::anonymous, .name = "anon", .instance = 2}, 0,
                {{link_address(0), 4, "on_pc"}, "\x48\x0f\xaf\xc0"});
    session.add(pc, {image_kind::module, "m", ".text", {id}}, 0);
    const profile p = session.resolve(place.path());
    EXPECT_THAT(assembly_of(p, place),
                testing::ContainsRegex("littlearm.*<on_arm>.*bx\tlr.*x86-64.*<on_pc>.*imul"));
    archive_plan plan;
    plan_binaries(p, {}, plan);
    EXPECT_TRUE(plan.contains("/lib/modules/6.1-pc/m.ko"));
}

TEST(vdso, one_without_bytes_is_found_in_perfs_cache)
{
    const scratch place;
    place.write("v.c", "int vdso_time(void) { return 1; }\n");
    const std::string offset =
        output_of(strf("cd {} && gcc -shared -fPIC -s -Wl,--build-id=0x0123456789abcdef v.c -o v && nm -D v "
                       "| grep vdso_time && "
                       "install -D v .build-id/01/23456789abcdef/vdso",
                       place.path()));
    laid_session session;
    session.add({}, {image_kind::unknown, "[vdso]", "", {"\x01\x23\x45\x67\x89\xab\xcd\xef"}},
                parse_number(offset.substr(0, offset.find(' ')), 16).value_or(0));
    EXPECT_EQ(session.resolve(place.path()).functions.at(0).name, "vdso_time");
}

TEST(md5, equals_md5sum_around_the_ends_of_blocks)
{
    const scratch place;
    for (const size_t size : {0, 1, 55, 56, 63, 64, 65, 119, 120, 100'000}) {
        std::string bytes;
        for (size_t i = 0; i < size; ++i)
            bytes += static_cast<char>(hash_pair(i, size));
        place.write("bytes", bytes);
        EXPECT_EQ(to_hex(md5_of(bytes)), output_of(strf("md5sum {}/bytes", place.path())).substr(0, 32))
            << size;
    }
}

} // namespace
} // namespace op
