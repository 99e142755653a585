// What a collector keeps for its next run: unwind rules, and the kernel's symbols.
#include "daemon/unwind/unwind_table.h"
#include "tests/daemon/kernel_fixture.h"
#include "tests/laid_cfi.h"
#include "tests/scratch_cache.h"

namespace op {
namespace {

/// As x86-64's CFI gives it: CFA = rsp + size; pc = *(CFA - 8).
unwind_rule rule_for_frame_of(i64 size)
{
    return {.what = unwind_rule::kind::step,
            .base = 7,
            .return_column = 16,
            .offset = size,
            .saved = {saved_at(16, -8)}};
}

struct rules_of_an_earlier_run : testing::Test {
    static constexpr u64 functions = 200, function_size = 2048;
    const scratch_cache cache;
    const std::string path = cache.path() + "/image";

    static file_offset function(u64 number)
    {
        return file_offset(laid_cfi::first_function + number * function_size);
    }

    /// The frame of function N has `smallest_frame` + 8 N bytes. The build-id and the size are always the
    /// same.
    void write_image(laid_cfi::table kind, u64 smallest_frame) const
    {
        laid_cfi image;
        for (u64 number = 0; number < functions; ++number)
            image.add(cfa_offset_is(smallest_frame + 8 * number), function_size);
        laid_elf elf = image.elf(kind);
        elf.add(".note.gnu.build-id", build_id_note("the same id.")).sh_type = SHT_NOTE;
        cache.overwrite("image", elf.bytes());
        settled_version_of(path);
    }

    void look_up_all() const
    {
        unwind_table table(adopt_file(open_regular(path)), path);
        for (u64 number = 0; number < functions; ++number)
            table.find(function(number), true, false);
    }

    /// What a new table has for the last function, once it has been asked for the first.
    unwind_rule last_rule_without_a_look_up() const
    {
        unwind_table table(adopt_file(open_regular(path)), path);
        table.find(function(0), true, false);
        return table.find(function(functions - 1), true, /*only_cached=*/true);
    }
};

TEST_F(rules_of_an_earlier_run, are_there_without_being_worked_out)
{
    write_image(laid_cfi::table::indexed_eh_frame, 128);
    EXPECT_EQ(last_rule_without_a_look_up(), withheld_rule);
    look_up_all();
    EXPECT_EQ(last_rule_without_a_look_up(), rule_for_frame_of(128 + 8 * (functions - 1)));
}

TEST_F(rules_of_an_earlier_run, do_not_serve_a_file_that_has_been_overwritten)
{
    write_image(laid_cfi::table::indexed_eh_frame, 128);
    look_up_all();
    write_image(laid_cfi::table::indexed_eh_frame, 256);
    EXPECT_EQ(last_rule_without_a_look_up(), withheld_rule);
}

TEST_F(rules_of_an_earlier_run, leave_out_those_that_a_debug_file_might_change)
{
    write_image(laid_cfi::table::debug_frame, 128);
    look_up_all();
    EXPECT_EQ(last_rule_without_a_look_up(), withheld_rule);
}

TEST(rule_cache, saves_no_more_ranges_than_its_limit_and_only_lasting_ones)
{
    rule_cache rules;
    for (u32 number = 0; number < 100; ++number)
        rules.add(file_offset(256 * number), false, {0, 16}, rule_for_frame_of(8 * i64{number}),
                  number % 2 == 0);
    EXPECT_EQ(rule_cache::load(rules.save(10)).lasting_ranges(), 10U);

    rule_cache loaded = rule_cache::load(rules.save(1000));
    for (u32 number = 0; number < 100; ++number) {
        const unwind_rule* found = loaded.find(file_offset(256 * number + 15), false);
        const auto expected =
            number % 2 == 0 ? std::optional(rule_for_frame_of(8 * i64{number})) : std::nullopt;
        EXPECT_EQ(found ? std::optional(*found) : std::nullopt, expected);
    }
}

/// Each run sees other names in kallsyms than the last, which shows whether it has read the file.
struct kallsyms_of_an_earlier_run : laid_kernel {
    const scratch_cache cache;
    std::vector<u32> bpf_ids;

    kallsyms_of_an_earlier_run()
    {
        root.write("sys/kernel/notes", build_id_note("kernel's id."));
        root.write("proc/sys/kernel/random/boot_id", "first boot");
        load_driver("driver's id.", 0xbf000000);
        EXPECT_EQ(names_after_start("old"), "old_function old_probe");
    }

    void load_driver(std::string_view build_id, u64 address)
    {
        list_modules(strf("driver 4096 0 - Live {:#x}\n", address));
        root.write("sys/module/driver/notes/.note.gnu.build-id", build_id_note(build_id));
        root.write("sys/module/driver/sections/.text", strf("{:#x}", address));
        driver_address = address;
    }

    std::string names_after_start(std::string_view word, std::string_view first_address = "c0008000")
    {
        kernel.reset();
        root.write(
            "proc/kallsyms",
            strf("{0} T _stext\nc0009000 T {1}_function\nc000a000 T _etext\n{2:x} t {1}_probe\t[driver]\n",
                 first_address, word, driver_address));
        kernel.emplace(system_view(root.path()), settings(), bpf_ids);
        return name_at(0xc0009010) + " " + name_at(driver_address + 16);
    }

    u64 driver_address = 0;
};

TEST_F(kallsyms_of_an_earlier_run, serves_while_nothing_has_changed)
{
    EXPECT_EQ(names_after_start("new"), "old_function old_probe");
}

TEST_F(kallsyms_of_an_earlier_run, does_not_serve_after_a_module_is_rebuilt_or_moved)
{
    load_driver("a newer one.", 0xbf000000);
    EXPECT_EQ(names_after_start("rebuilt"), "rebuilt_function rebuilt_probe");
    load_driver("a newer one.", 0xbf100000);
    EXPECT_EQ(names_after_start("moved"), "moved_function moved_probe");
}

TEST_F(kallsyms_of_an_earlier_run, does_not_serve_another_boot_layout_or_set_of_bpf_programs)
{
    root.write("proc/sys/kernel/random/boot_id", "second boot");
    EXPECT_EQ(names_after_start("rebooted"), "rebooted_function rebooted_probe");
    EXPECT_EQ(names_after_start("shifted", "c0004000"), "shifted_function shifted_probe");
    bpf_ids = {7};
    EXPECT_EQ(names_after_start("traced", "c0004000"), "traced_function traced_probe");
}

TEST_F(kallsyms_of_an_earlier_run, does_not_serve_once_the_kernel_hides_its_addresses)
{
    kernel.reset();
    root.write("proc/kallsyms", "00000000 T _stext\n00000000 T old_function\n");
    kernel.emplace(system_view(root.path()), settings(), bpf_ids);
    EXPECT_EQ(name_at(0xc0009010), "");
}

} // namespace
} // namespace op
