// Our stand-ins for what old kernel headers lack, against headers that have it.
#include "daemon/source/attr_flags.h"

#include <cstring>

#include <gtest/gtest.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 0, 0)

namespace op {
namespace {

static_assert(record_ksymbol == PERF_RECORD_KSYMBOL);
static_assert(record_cgroup == PERF_RECORD_CGROUP);
static_assert(record_text_poke == PERF_RECORD_TEXT_POKE);
static_assert(record_aux_output_hw_id == PERF_RECORD_AUX_OUTPUT_HW_ID);
static_assert(ksymbol_type_bpf == PERF_RECORD_KSYMBOL_TYPE_BPF);
static_assert(ksymbol_unregister == PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
static_assert(misc_fork_exec == PERF_RECORD_MISC_FORK_EXEC);
static_assert(misc_mmap_build_id == PERF_RECORD_MISC_MMAP_BUILD_ID);
static_assert(sample_aux == PERF_SAMPLE_AUX);
static_assert(sample_cgroup == PERF_SAMPLE_CGROUP);
static_assert(sample_data_page_size == PERF_SAMPLE_DATA_PAGE_SIZE);
static_assert(sample_code_page_size == PERF_SAMPLE_CODE_PAGE_SIZE);
static_assert(sample_weight_struct == PERF_SAMPLE_WEIGHT_STRUCT);
static_assert(branch_sample_hw_index == PERF_SAMPLE_BRANCH_HW_INDEX);

TEST(attr_flags, are_the_kernels_bit_fields)
{
    perf_event_attr ours{}, kernels{};
    set_attr_flag(ours, attr_flag::ksymbol, true);
    kernels.ksymbol = 1;
    EXPECT_EQ(std::memcmp(&ours, &kernels, sizeof ours), 0);

    set_attr_flag(ours, attr_flag::cgroup, true);
    set_attr_flag(ours, attr_flag::ksymbol, false);
    kernels.cgroup = 1;
    kernels.ksymbol = 0;
    EXPECT_EQ(std::memcmp(&ours, &kernels, sizeof ours), 0);
    EXPECT_TRUE(has_attr_flag(kernels, attr_flag::cgroup));
    EXPECT_FALSE(has_attr_flag(kernels, attr_flag::ksymbol));
}

} // namespace
} // namespace op

#endif
