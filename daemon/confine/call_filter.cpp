#include "daemon/confine/call_filter.h"

#include "libutil++/base/error.h"
#include "libutil++/base/text.h"

#include <memory>

#include <linux/perf_event.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace op {
namespace {

// The calls that pass with any arguments. Each list has the names of all architectures and C libraries.
constexpr const char* sampling_calls = "perf_event_open";
constexpr const char* memory_calls = "brk madvise mmap mmap2 mprotect mremap munmap";
constexpr const char* thread_calls =
    "exit exit_group futex futex_time64 getcpu getpriority gettid membarrier rseq sched_get_priority_max "
    "sched_get_priority_min sched_getaffinity sched_getparam sched_getscheduler sched_setaffinity "
    "sched_yield set_robust_list set_tid_address setpriority";
constexpr const char* signal_calls =
    "restart_syscall rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack signalfd4 sigreturn";
constexpr const char* time_calls = "clock_getres clock_getres_time64 clock_gettime clock_gettime64 "
                                   "clock_nanosleep clock_nanosleep_time64 gettimeofday nanosleep time";
/// What the process asks about itself and the machine, and its limit on descriptors.
constexpr const char* self_calls =
    "getcwd getegid getegid32 geteuid geteuid32 getgid getgid32 getgroups getgroups32 getpgid getpid "
    "getrandom getrlimit getrusage getuid getuid32 setrlimit sysinfo ugetrlimit uname";
constexpr const char* waiting_calls =
    "epoll_create1 epoll_ctl epoll_pwait epoll_wait eventfd2 poll ppoll ppoll_time64";
constexpr const char* descriptor_calls =
    "_llseek close dup dup2 dup3 fcntl fcntl64 flock lseek memfd_create pipe pipe2 pread64 pwrite64 read "
    "readv sendfile sendfile64 write writev";
constexpr const char* file_reading_calls =
    "access faccessat faccessat2 fgetxattr fstat fstat64 fstatat64 fstatfs fstatfs64 getdents64 getxattr "
    "lstat lstat64 newfstatat open openat openat2 readlink readlinkat stat stat64 statfs statfs64 statx";
constexpr const char* file_writing_calls =
    "arm_sync_file_range fchmod fchown fchown32 fchownat fdatasync fsync ftruncate ftruncate64 linkat mkdir "
    "mkdirat rename renameat renameat2 rmdir sync_file_range sync_file_range2 unlink unlinkat";
/// The control socket only answers. Without connect, no other service can be reached.
constexpr const char* control_socket_calls =
    "accept4 bind getsockname getsockopt listen recv recvfrom send sendto setsockopt";
constexpr const char* command_minding_calls = "getpgrp kill rt_sigqueueinfo wait4";

/// Passes an argument whose bits under `mask` are `value`.
scmp_arg_cmp argument_has(unsigned index, u64 mask, u64 value)
{
    return {index, SCMP_CMP_MASKED_EQ, mask, value};
}

/// For an argument of type int, whose register's upper half the kernel ignores.
scmp_arg_cmp argument_is(unsigned index, u32 value)
{
    return argument_has(index, UINT32_MAX, value);
}

class call_allow_list {
public:
    call_allow_list() : filter_(seccomp_init(SCMP_ACT_ERRNO(ENOSYS)), seccomp_release)
    {
        if (!filter_)
            fail("cannot make the seccomp filter: libseccomp lacks memory, or does not know this machine");
        seccomp_attr_set(filter_.get(), SCMP_FLTATR_API_SYSRAWRC, 1); // load() gives the kernel's errno
        // Before Linux 5.16, a filter would also turn on slow mitigations that are meant for JIT sandboxes.
        seccomp_attr_set(filter_.get(), SCMP_FLTATR_CTL_SSB, 1);
    }

    /// Each of the `names` passes if all the `conditions` hold.
    void allow(std::string_view names, std::initializer_list<scmp_arg_cmp> conditions = {})
    {
        while (!names.empty()) {
            const std::string name(take_word(names));
            const int call = seccomp_syscall_resolve_name(name.c_str());
            const int result = seccomp_rule_add_array(filter_.get(), SCMP_ACT_ALLOW, call, conditions.size(),
                                                      conditions.begin());
            if (result != 0)
                fail("cannot add {} to the seccomp filter: {}; install libseccomp 2.5 or later", name,
                     errno_text(-result));
        }
    }

    /// Returns 0 or an errno.
    int load() { return -seccomp_load(filter_.get()); }

private:
    std::unique_ptr<void, decltype(&seccomp_release)> filter_;
};

/// Threads, but neither processes nor namespaces. A filter cannot see the flags of clone3, so that is left
/// out, and libc falls back to clone.
void allow_new_threads(call_allow_list& list)
{
#ifdef __s390__
    constexpr unsigned flags_argument = 1;
#else
    constexpr unsigned flags_argument = 0;
#endif
    constexpr u64 namespaces = CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID |
                               CLONE_NEWUSER | CLONE_NEWUTS;
    list.allow("clone", {argument_has(flags_argument, CLONE_THREAD | namespaces, CLONE_THREAD)});
    list.allow("prctl", {argument_is(0, PR_SET_NAME)});
}

void allow_with_certain_arguments(call_allow_list& list)
{
    constexpr u64 ioctl_type_bits = _IOC_TYPEMASK << _IOC_TYPESHIFT;
    list.allow("ioctl", {argument_has(1, ioctl_type_bits, PERF_EVENT_IOC_ENABLE & ioctl_type_bits)});
    list.allow("ioctl", {argument_is(1, TCGETS)});     // glibc's isatty()
    list.allow("ioctl", {argument_is(1, TIOCGWINSZ)}); // musl's

    constexpr u64 socket_type_bits = 0xf;
    list.allow("socket", {argument_is(0, AF_UNIX), argument_has(1, socket_type_bits, SOCK_SEQPACKET)});

    constexpr u32 this_process = 0;
    list.allow("prlimit64", {argument_is(0, this_process)});
    list.allow("tgkill", {argument_is(0, getpid())}); // abort()
}

} // namespace

void install_call_filter(const collector_duties& duties)
{
    call_allow_list list;
    for (const char* names :
         {sampling_calls, memory_calls, thread_calls, signal_calls, time_calls, self_calls, waiting_calls,
          descriptor_calls, file_reading_calls, file_writing_calls, control_socket_calls})
        list.allow(names);
    if (duties.minds_command)
        list.allow(command_minding_calls);
    if (duties.times_interrupts || duties.reads_scripts)
        list.allow("bpf");
    allow_new_threads(list);
    allow_with_certain_arguments(list);

    const int cause = list.load();
    const bool kernel_has_no_filters = cause == EINVAL || cause == ENOSYS;
    if (cause != 0 && !kernel_has_no_filters)
        warn(strf("the collector runs without its seccomp filter: {}; let the security policy pass seccomp",
                  errno_text(cause)));
}

} // namespace op
