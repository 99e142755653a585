// The unwind rules of JIT code.
#include "daemon/jit/jit_cfi.h"
#include "daemon/unwind/architecture_rules.h"
#include "libutil++/arch/table.h"
#include "tests/daemon/jit_fixture.h"

#include <gmock/gmock.h>

namespace op {
namespace {

constexpr u64 jit_start = 0x10000000;
constexpr u8 dwarf_rbp = 6, dwarf_rsp = 7;

std::string bytes_from_hex(std::string_view hex)
{
    std::string bytes;
    for (; !hex.empty(); hex.remove_prefix(2))
        bytes += static_cast<char>(parse_number(hex.substr(0, 2), 16).value_or(0));
    return bytes;
}

/// The register and the offset that give the CFA.
using cfa_place = std::pair<u8, i64>;

cfa_place cfa_from_record(const std::string& record, u64 code_size, u64 offset)
{
    row_extent row;
    const unwind_rule rule =
        rule_from_jitdump(record, {jit_start, code_size}, jit_start + offset, x86_64_architecture, row)
            .value_or(unwind_rule());
    return {rule.base, rule.offset};
}

TEST(jit_cfi, a_record_of_cpython_is_read_in_either_order)
{
    // From CPython 3.13, for: push %rbp; mov %rsp, %rbp; call *%rcx; pop %rbp; ret.
    const std::string eh_frame =
        bytes_from_hex("1400000000000000017a5200017810011b0c070890010000"
                       "1c0000001c000000d8ffffff0800000000410e108602430d06430c0708000000");
    const std::string header = bytes_from_hex("011b033bc4ffffff01000000c0ffffffe0ffffff");
    for (const std::string& data : {eh_frame + header, header + eh_frame}) {
        const std::string record = laid_unwinding_record(data, header.size());
        EXPECT_EQ(cfa_from_record(record, 8, 0), cfa_place(dwarf_rsp, 8));
        EXPECT_EQ(cfa_from_record(record, 8, 1), cfa_place(dwarf_rsp, 16));
        EXPECT_EQ(cfa_from_record(record, 8, 5), cfa_place(dwarf_rbp, 16));
        EXPECT_EQ(cfa_from_record(record, 8, 7), cfa_place(dwarf_rsp, 8));
        EXPECT_EQ(cfa_from_record(record.substr(0, record.size() - 1), 8, 7), cfa_place());
    }
}

TEST(jit_cfi, an_fde_of_v8_is_placed_by_the_codes_aligned_size)
{
    // From Node.js 20, for 0x2c4 bytes of code, of which the FDE covers 0x2c1.
    const std::string data =
        bytes_from_hex("1800000000000000037a4c520001781002ff1b0c0708900100000000"
                       "200000002000000014fdffffc1020000004f0e108602430d0602560d07410e08520c0610"
                       "00000000011b033bb8ffffff01000000f4fcffffd8ffffff");
    const std::string record = laid_unwinding_record(data, 20);
    EXPECT_EQ(cfa_from_record(record, 0x2c4, 14), cfa_place(dwarf_rsp, 8));
    EXPECT_EQ(cfa_from_record(record, 0x2c4, 15), cfa_place(dwarf_rsp, 16)); // after push %rbp
    EXPECT_EQ(cfa_from_record(record, 0x2c4, 18), cfa_place(dwarf_rbp, 16));
    EXPECT_EQ(cfa_from_record(record, 0x2c4, 0x2c2), cfa_place());
}

class jit_unwinding : public testing::Test {
protected:
    static constexpr bool dump = true;

    /// A function of 16 bytes, whose CFA is rsp + `frame_size`.
    static std::string function_with_cfi(u64 time, u64 start, u8 frame_size)
    {
        byte_writer out{bytes_from_hex("1400000000000000017a5200017810011b0c070890010000100000001c000000")};
        out.put<i32>(-16 - 32).put<u32>(16).put<u8>(0).put<u8>(0x0e).put(frame_size).put<u8>(0);
        return laid_unwinding_record(out.data, 0) + laid_code_record(time, start, 16, "f");
    }
    static const unwind_rule& rule_at(laid_jit& process, u64 address, u64 time)
    {
        return process.source.rule_at(
            {.address = address, .time = time, .cpu = x86_64_architecture, .task = 7});
    }
    static u64 now() { return static_cast<u64>(monotonic_now()); }

    scratch place;
    std::shared_ptr<jit_budget> budget = std::make_shared<jit_budget>();
    const unwind_rule& by_fp = frame_pointer_rule(x86_64_architecture);
};

TEST_F(jit_unwinding, each_sample_gets_the_rule_of_its_time)
{
    laid_jit process(place, budget);
    process.append(dump, laid_dump_header() + function_with_cfi(10, jit_start, 24) +
                             function_with_cfi(20, jit_start, 40) +
                             laid_move_record(30, jit_start, jit_start + 64, 16));
    EXPECT_EQ(rule_at(process, jit_start + 3, 19).offset, 24);
    EXPECT_EQ(rule_at(process, jit_start + 3, 20).offset, 40);
    EXPECT_EQ(rule_at(process, jit_start + 67, 30).offset, 40);
    EXPECT_EQ(rule_at(process, jit_start + 3, 30), not_ready_rule);
    process.append(dump, function_with_cfi(now(), jit_start + 64, 56));
    EXPECT_EQ(rule_at(process, jit_start + 67, now()).offset, 56);
}

TEST_F(jit_unwinding, frame_pointers_are_used_unless_the_dump_shows_that_there_are_none)
{
    laid_jit process(place, budget);
    process.append(dump, laid_dump_header());
    EXPECT_EQ(rule_at(process, jit_start, now()), by_fp);
    process.append(dump, function_with_cfi(1, jit_start, 24) +
                             laid_unwinding_record(std::string(20, '\1'), 20) +
                             laid_code_record(1, jit_start + 16, 16, "asks for fp"));
    EXPECT_EQ(rule_at(process, jit_start, now()).offset, 24);
    EXPECT_EQ(rule_at(process, jit_start + 16, now()), by_fp);
    EXPECT_EQ(rule_at(process, jit_start + 32, now()), not_ready_rule);
    process.append(dump, function_with_cfi(1, jit_start + 32, 40));
    EXPECT_EQ(rule_at(process, jit_start + 32, now()).offset, 40);
}

TEST_F(jit_unwinding, only_code_that_runs_straight_to_a_return_without_a_frame_record_is_read)
{
    laid_jit process(place, budget);
    const auto rule_after_call = [&](std::string_view hex, u64 time) {
        std::ofstream memory(place.path() + "/proc/7/mem");
        memory.seekp(jit_start) << bytes_from_hex(hex) << std::string(4096, '\xcc') << std::flush;
        return rule_at(process, jit_start + 1, time);
    };
    // Each starts with call *%rcx.
    const unwind_rule stub = rule_after_call("ffd14883c408c3", second); // add $8, %rsp; ret
    EXPECT_EQ(cfa_place(stub.base, stub.offset), cfa_place(dwarf_rsp, 16));
    std::filesystem::remove(place.path() + "/proc/7/mem"); // the process has ended
    EXPECT_EQ(rule_at(process, jit_start + 1, 10 * second), stub);
    EXPECT_EQ(rule_at(process, jit_start + 100, 10 * second), not_ready_rule);
    EXPECT_EQ(rule_after_call("ffd15dc3", 20 * second), by_fp);   // pop %rbp; ret
    EXPECT_EQ(rule_after_call("ffd158ffe2", 30 * second), by_fp); // pop %rax; jmp *%rdx
}

TEST_F(jit_unwinding, a_child_has_its_parents_rules)
{
    laid_jit parent(place, budget, 7);
    parent.append(dump, laid_dump_header() + function_with_cfi(1, jit_start, 24) +
                            function_with_cfi(5, jit_start, 40));
    laid_jit child(place, budget, 8, parent.source.bequeath(3, 1));
    EXPECT_EQ(rule_at(child, jit_start, 9).offset, 24);
}

TEST_F(jit_unwinding, memory_is_bounded_and_forgotten_rules_are_found_again)
{
    constexpr u64 functions = 300;
    const auto small =
        std::make_shared<jit_budget>(jit_limits{.unwound_ranges = {32, 64}, .unwind_rules = {4096, 8192}});
    laid_jit process(place, small);
    std::string records = laid_dump_header();
    for (u64 n = 0; n < functions; ++n)
        records += function_with_cfi(1, jit_start + 16 * n, 8 + n % 100);
    process.append(dump, records);
    for (u64 n = 0; n < functions; ++n) {
        ASSERT_EQ(rule_at(process, jit_start + 16 * n, (n + 1) * second).offset,
                  static_cast<i64>(8 + n % 100));
        ASSERT_LE(small->unwound_ranges->total(), 64U);
        ASSERT_LE(small->unwind_rules->total(), 4096U);
    }
}

} // namespace
} // namespace op
