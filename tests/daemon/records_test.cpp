// The bodies are laid out as include/uapi/linux/perf_event.h describes them.
#include "daemon/source/records.h"
#include "tests/fixtures.h"

#include <gtest/gtest.h>

namespace op {
namespace {

TEST(records, a_fork_names_the_new_task_and_its_parent)
{
    const std::string bytes =
        laid_record(PERF_RECORD_FORK, 0, byte_writer().put(10).put(20).put(11).put(21).put(u64{99}).data);
    const task_record task = parse_task(record::from(bytes));
    EXPECT_EQ(std::tuple(task.pid, task.parent_pid, task.tid, task.parent_tid), std::tuple(10, 20, 11, 21));
    EXPECT_FALSE(task.is_main_thread());
}

TEST(records, a_new_name_is_told_from_an_exec)
{
    const std::string body = with_trailer(byte_writer().put(10).put(11).raw("worker").data);
    const std::string renaming = laid_record(PERF_RECORD_COMM, 0, body);
    const name_record named = parse_name(record::from(renaming));
    EXPECT_EQ(std::tuple(named.pid, named.tid, named.name, named.is_exec),
              std::tuple(10, 11, "worker", false));
    EXPECT_TRUE(parse_name(record::from(exec_bytes(10, "app"))).is_exec);
}

TEST(records, a_ksymbol_has_its_flags_after_its_kind)
{
    for (const u16 flags : {u16{0}, ksymbol_unregister}) {
        byte_writer body;
        body.put(u64{0xffff1000}).put(u32{64}).put(ksymbol_type_bpf).put(flags).raw("bpf_prog");
        const std::string bytes = laid_record(record_ksymbol, 0, with_trailer(body.data));
        const ksymbol_record symbol = parse_ksymbol(record::from(bytes));
        EXPECT_EQ(std::tuple(symbol.address, symbol.size, symbol.name, symbol.is_removal),
                  std::tuple(0xffff1000U, 64U, "bpf_prog", flags != 0));
    }
}

TEST(records, a_cgroup_has_an_id_and_a_path)
{
    const std::string bytes =
        laid_record(record_cgroup, 0, with_trailer(byte_writer().put(u64{77}).raw("/docker/a").data));
    const cgroup_record cgroup = parse_cgroup(record::from(bytes));
    EXPECT_EQ(std::tuple(cgroup.id, cgroup.path), std::tuple(77U, "/docker/a"));
}

TEST(records, only_one_kind_of_loss_starts_with_an_id)
{
    const std::string body = byte_writer().put(u64{5}).put(u64{300}).data;
    EXPECT_EQ(parse_lost_count(record::from(laid_record(PERF_RECORD_LOST, 0, body))), 300U);
    EXPECT_EQ(parse_lost_count(record::from(laid_record(PERF_RECORD_LOST_SAMPLES, 0, body))), 5U);
}

TEST(records, a_body_that_is_cut_short_is_refused)
{
    const std::string bytes = laid_record(PERF_RECORD_EXIT, 0, byte_writer().put(10).put(20).data);
    EXPECT_THROW(parse_task(record::from(bytes)), error);
}

} // namespace
} // namespace op
