#include "daemon/confine/call_filter.h"
#include "daemon/confine/capabilities.h"

#include <gmock/gmock.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace op {
namespace {

using testing::Contains;
using testing::ExitedWithCode;
using testing::IsSupersetOf;
using testing::Not;

/// What root has on a kernel whose newest capability is `last`.
capability_set capabilities_up_to(int last)
{
    capability_set all;
    for (int capability = 0; capability <= last; ++capability)
        all.insert(capability);
    return all;
}

TEST(capabilities, admin_is_kept_only_where_nothing_narrower_will_do)
{
    const capability_set today = capabilities_up_to(CAP_CHECKPOINT_RESTORE);
    EXPECT_THAT(capabilities_to_keep(today, {}), Not(Contains(CAP_SYS_ADMIN)));
    EXPECT_THAT(capabilities_to_keep(today, {}), IsSupersetOf({CAP_PERFMON, CAP_CHECKPOINT_RESTORE}));

    EXPECT_THAT(capabilities_to_keep(today, {.perf_is_for_admins_only = true}), Contains(CAP_SYS_ADMIN));
    EXPECT_THAT(capabilities_to_keep(today, {.duties = {.sets_probes = true}}), Contains(CAP_SYS_ADMIN));
    const capability_set linux_5_8 = capabilities_up_to(CAP_BPF);
    EXPECT_THAT(capabilities_to_keep(linux_5_8, {}), Contains(CAP_SYS_ADMIN));
    const capability_set linux_4_19 = capabilities_up_to(CAP_AUDIT_READ);
    EXPECT_THAT(capabilities_to_keep(linux_4_19, {}), Contains(CAP_SYS_ADMIN));
}

TEST(capabilities, a_narrow_one_stays_if_the_wide_one_was_not_granted)
{
    const capability_set granted{CAP_PERFMON, CAP_DAC_READ_SEARCH};
    EXPECT_EQ(capabilities_to_keep(granted, {.perf_is_for_admins_only = true}), granted);
    EXPECT_EQ(capabilities_to_keep({}, {}), capability_set());
}

TEST(capabilities, bpf_is_kept_only_for_the_frames_of_scripts)
{
    const capability_set today = capabilities_up_to(CAP_CHECKPOINT_RESTORE);
    EXPECT_THAT(capabilities_to_keep(today, {}), Not(Contains(CAP_BPF)));
    EXPECT_THAT(capabilities_to_keep(today, {.duties = {.reads_scripts = true}}), Contains(CAP_BPF));
    const capability_set of_unit{CAP_PERFMON, CAP_CHECKPOINT_RESTORE, CAP_SYS_ADMIN};
    EXPECT_THAT(capabilities_to_keep(of_unit, {.duties = {.reads_scripts = true}}), Contains(CAP_SYS_ADMIN));
}

/// Only operf, with both a command and stacks, may keep eleven.
TEST(capabilities, no_mix_of_needs_keeps_more_than_ten)
{
    constexpr int mixes = 1 << 4;
    for (int mix = 0; mix < mixes; ++mix) {
        const auto has = [&](int bit) { return (mix >> bit & 1) != 0; };
        const capability_needs needs{
            {.sets_probes = has(0), .minds_command = has(1), .reads_scripts = !has(1)}, has(2), has(3)};
        const capability_set kept = capabilities_to_keep(capabilities_up_to(CAP_CHECKPOINT_RESTORE), needs);
        EXPECT_LE(kept.size(), 10U);
        EXPECT_THAT(kept, Not(Contains(CAP_SYS_MODULE)));
    }
}

/// Its arguments are invalid, so it does nothing where it passes the filter.
struct trial_call {
    const char* name;
    long number;
    long first = -1;
    long second = -1;
};

constexpr int status_refused = 0;
constexpr int status_passed = 1;

[[noreturn]] void make_call_under_filter(const trial_call& call, const collector_duties& duties)
{
    install_call_filter(duties);
    const long result = syscall(call.number, call.first, call.second, -1L, -1L, -1L, -1L);
    const bool is_refused = result == -1 && errno == ENOSYS;
    syscall(SYS_exit_group, is_refused ? status_refused : status_passed); // past a sanitizer's handlers
    __builtin_unreachable();
}

constexpr long unused_pid = INT32_MAX;

TEST(call_filter, refuses_what_a_collector_never_does)
{
    const trial_call calls[] = {
        {"execve", SYS_execve},
        {"execveat", SYS_execveat},
        {"ptrace", SYS_ptrace},
        {"process_vm_writev", SYS_process_vm_writev},
        {"mount", SYS_mount},
        {"setns", SYS_setns},
        {"unshare", SYS_unshare},
        {"finit_module", SYS_finit_module},
        {"bpf", SYS_bpf},
        {"open_by_handle_at", SYS_open_by_handle_at},
        {"connect", SYS_connect},
        {"kill", SYS_kill, unused_pid},
        {"tgkill of another process", SYS_tgkill, unused_pid},
        {"a network socket", SYS_socket, AF_INET, SOCK_SEQPACKET},
        {"a datagram socket", SYS_socket, AF_UNIX, SOCK_DGRAM},
        {"a terminal's ioctl", SYS_ioctl, -1, TIOCSWINSZ},
        {"a new process", SYS_clone, CLONE_SIGHAND},
        {"a thread in a new namespace", SYS_clone, CLONE_THREAD | CLONE_NEWNS},
    };
    for (const trial_call& call : calls)
        EXPECT_EXIT(make_call_under_filter(call, {}), ExitedWithCode(status_refused), "") << call.name;
}

TEST(call_filter, passes_what_it_does)
{
    const trial_call calls[] = {
        {"perf_event_open", SYS_perf_event_open},
        {"kill", SYS_kill, unused_pid},
        {"the control socket", SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC},
        {"a thread", SYS_clone, CLONE_THREAD},
    };
    for (const trial_call& call : calls)
        EXPECT_EXIT(make_call_under_filter(call, {.minds_command = true}), ExitedWithCode(status_passed), "")
            << call.name;
}

} // namespace
} // namespace op
